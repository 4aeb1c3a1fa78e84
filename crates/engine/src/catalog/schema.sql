CREATE TABLE library (
    features TEXT NOT NULL,
    features_version INTEGER NOT NULL,
    -- How many photos the trees were last built from.
    tree_photos INTEGER NOT NULL DEFAULT 0,
    -- JSON: which outliers the user has asked to keep.
    outliers TEXT,
    -- Rises with every change to the files, the trees or the search space.
    revision INTEGER NOT NULL DEFAULT 0
) STRICT;

-- What the user asked to index. Paths are the bytes that the system gave.
CREATE TABLE folders (path BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;
-- Folders inside those that the user has asked to leave out.
CREATE TABLE exclusions (path BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;
-- Folders inside those that were mount points or links when last seen, and so may go offline.
CREATE TABLE mounts (path BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;

-- One for each distinct content. It outlives its files, so a moved photo is not extracted again.
CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hash BLOB NOT NULL UNIQUE,
    first_row INTEGER NOT NULL,
    regions INTEGER NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    -- On the camera's clock. Format 1 stored only the day.
    taken TEXT,
    -- The first 8 bytes of the BLAKE3 of its rows and masks; NULL if format 1 stored it and no check has run.
    checksum INTEGER,
    is_raw INTEGER NOT NULL DEFAULT 0,
    -- For a RAW, the same shot as a JPEG or HEIF. While that has a file, it stands for both.
    twin INTEGER REFERENCES photos ON DELETE SET NULL
) STRICT;
CREATE INDEX photos_by_twin ON photos (twin) WHERE twin NOTNULL;
CREATE VIEW stand_ins AS
    SELECT id AS raw, twin FROM photos WHERE twin NOTNULL AND EXISTS (SELECT 1 FROM files WHERE photo = twin);

-- The sheets and drawings that findspot wrote, which are no photos wherever they lie.
CREATE TABLE own_pictures (hash BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;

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
    judged_by TEXT,
    -- When the system last saw it change, which no program can set back; NULL if unknown.
    changed_ns INTEGER
) STRICT;
CREATE INDEX files_by_photo ON files (photo);
-- Those whose photo has been dropped, by a check or a change of extractor.
CREATE INDEX files_to_read_again ON files (id) WHERE photo ISNULL AND problem ISNULL AND judged_by ISNULL;

-- Every cluster that users have ever been offered. Numbers are never reused, so a term keeps its meaning.
CREATE TABLE clusters (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- Typical members, the representative first: each a photo's id in 8 bytes, then a region's
    -- number in one, or 0 for the whole photo.
    exemplars BLOB NOT NULL
) STRICT;
CREATE INDEX clusters_by_start ON clusters (substr(exemplars, 1, 9));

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

-- What `--via buckets` searches; a row once it has been built. Blobs hold 32-bit numbers.
CREATE TABLE search_space (
    -- The size of the log that it was built from, and its last entry.
    judgements INTEGER NOT NULL,
    last_judgement INTEGER NOT NULL,
    -- The ids of the photos that it covers.
    photos BLOB NOT NULL,
    -- The kd-tree: the vectors that give its axes, then an axis and a value for each inner node.
    axes BLOB NOT NULL,
    splits BLOB NOT NULL,
    -- For each bucket, a count and that many microclusters.
    buckets BLOB NOT NULL
) STRICT;

CREATE TABLE microclusters (
    id INTEGER PRIMARY KEY,
    -- For a body, a row that holds its centre, and the term that it was learnt from, if any.
    centre BLOB,
    term TEXT,
    -- For an outlier group.
    degree REAL,
    -- For those that users can list.
    cluster INTEGER REFERENCES clusters,
    -- A photo's id and a region, from zero, for each member.
    members BLOB NOT NULL
) STRICT;

-- The rest is the user's work, which nothing else can rebuild. It depends on no table above.
-- A verdict is 1 for yes and -1 for no.

CREATE TABLE examples (
    id INTEGER PRIMARY KEY,
    hash BLOB NOT NULL,
    -- JSON: {"box": [x0, y0, x1, y1]}, with "mask" too for a region.
    geometry TEXT NOT NULL,
    -- The example under the library's extractor, as rows; empty until it has been described.
    specimen BLOB NOT NULL,
    UNIQUE (hash, geometry)
) STRICT;

-- Small JPEGs for describing examples anew.
CREATE TABLE copies (hash BLOB PRIMARY KEY, jpeg BLOB NOT NULL) STRICT;

CREATE TABLE keywords (
    id INTEGER PRIMARY KEY,
    word TEXT NOT NULL,
    -- The word without letter case.
    folded TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE keyword_examples (
    keyword INTEGER NOT NULL REFERENCES keywords ON DELETE CASCADE,
    example INTEGER NOT NULL REFERENCES examples,
    verdict INTEGER NOT NULL,
    PRIMARY KEY (keyword, example)
) STRICT, WITHOUT ROWID;

CREATE TABLE searches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    folded TEXT NOT NULL UNIQUE,
    query TEXT NOT NULL,
    -- JSON, with "via", "learner" and "no_memory".
    options TEXT NOT NULL,
    -- 1 once its judgements have become a keyword.
    is_named INTEGER NOT NULL DEFAULT 0
) STRICT;

-- The distinct terms of a search's query in their order, with what each meant when it was saved.
CREATE TABLE search_terms (
    search INTEGER NOT NULL REFERENCES searches ON DELETE CASCADE,
    place INTEGER NOT NULL,
    term TEXT NOT NULL,
    is_positive INTEGER NOT NULL,
    -- What makes two terms the same query: a photo's hash in hex with a box as JSON, or the folded term.
    subject TEXT NOT NULL,
    box TEXT,
    -- Derived: rows with the mean region of its yeses, then of its noes if there are any.
    centres BLOB,
    -- Derived: for text, its vectors as 32-bit floats.
    vectors BLOB,
    PRIMARY KEY (search, place)
) STRICT;

CREATE TABLE search_examples (
    search INTEGER NOT NULL REFERENCES searches ON DELETE CASCADE,
    place INTEGER NOT NULL,
    example INTEGER NOT NULL REFERENCES examples,
    verdict INTEGER NOT NULL,
    PRIMARY KEY (search, place, example)
) STRICT, WITHOUT ROWID;

-- The log. Of a search's entries on one photo, the last counts.
CREATE TABLE judgements (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    search INTEGER NOT NULL REFERENCES searches ON DELETE CASCADE,
    -- Entries that were made together, and are undone together.
    round INTEGER NOT NULL,
    hash BLOB NOT NULL,
    -- 0 withdraws the one before.
    verdict INTEGER NOT NULL,
    -- For a part of a photo, or a photo from outside.
    example INTEGER REFERENCES examples,
    -- For each term, what the verdict says of it: y, n or -.
    bearing TEXT NOT NULL,
    made INTEGER NOT NULL DEFAULT (unixepoch())
) STRICT;
CREATE INDEX judgements_by_search ON judgements (search);
CREATE INDEX judgements_by_hash ON judgements (hash);
