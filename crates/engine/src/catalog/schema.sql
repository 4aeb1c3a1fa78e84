CREATE TABLE library (
    features TEXT NOT NULL,
    features_version INTEGER NOT NULL
) STRICT;

-- What the user asked to index. Paths are the bytes that the system gave.
CREATE TABLE folders (path BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;

-- One for each distinct content. It outlives its files, so a moved photo is not extracted again.
CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hash BLOB NOT NULL UNIQUE,
    first_row INTEGER NOT NULL,
    regions INTEGER NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    taken TEXT
) STRICT;

-- Apart from photos, which every search reads in full.
CREATE TABLE masks (
    photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
    masks BLOB NOT NULL
) STRICT;

-- Every file seen. An image has a photo or a problem; other files have neither.
CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path BLOB NOT NULL UNIQUE,
    size INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    photo INTEGER REFERENCES photos ON DELETE CASCADE,
    problem TEXT,
    -- The version of findspot whose verdict stands while the file is unchanged; NULL to try again.
    judged_by TEXT
) STRICT;
CREATE INDEX files_by_photo ON files (photo);
