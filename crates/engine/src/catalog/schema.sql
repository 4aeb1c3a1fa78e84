CREATE TABLE library (
    features TEXT NOT NULL,
    features_version INTEGER NOT NULL,
    -- How many photos the trees were last built from.
    tree_photos INTEGER NOT NULL DEFAULT 0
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

-- Every node that a tree has ever had. Numbers are never reused, so a term keeps its meaning.
CREATE TABLE clusters (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- Typical members, the representative first: each a photo's id in 8 bytes, then a region's
    -- number in one, or 0 for the whole photo.
    exemplars BLOB NOT NULL
) STRICT;

-- The present trees. Tree 0 holds regions and tree 1 photos; node 0 of each is its root.
CREATE TABLE nodes (
    tree INTEGER NOT NULL,
    node INTEGER NOT NULL,
    parent INTEGER NOT NULL,
    stage INTEGER NOT NULL,
    cluster INTEGER NOT NULL REFERENCES clusters,
    centre BLOB NOT NULL,
    PRIMARY KEY (tree, node)
) STRICT;

-- A photo's leaf in the photo tree, then each of its regions' leaves, in 2 bytes each.
CREATE TABLE placements (
    photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
    leaves BLOB NOT NULL
) STRICT;

-- The user's work, which nothing else can rebuild. It depends on no other table.
CREATE TABLE keywords (
    id INTEGER PRIMARY KEY,
    word TEXT NOT NULL,
    -- The word without letter case.
    folded TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE keyword_examples (
    keyword INTEGER NOT NULL REFERENCES keywords ON DELETE CASCADE,
    hash BLOB NOT NULL,
    -- JSON: {"box": [x0, y0, x1, y1]}, with "mask" too for a region.
    geometry TEXT NOT NULL,
    -- The example under the library's extractor, as rows.
    specimen BLOB NOT NULL,
    -- A small JPEG of the whole photo, for describing it anew; NULL if the file was out of reach.
    copy BLOB,
    UNIQUE (keyword, hash, geometry)
) STRICT;
