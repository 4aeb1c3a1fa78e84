//! Finding damage in the catalog, and saving what can be read of it.

use std::path::Path;

use findspot_vision::Features;
use rusqlite::types::Value;
use rusqlite::{Connection, ErrorCode, params_from_iter};

use super::{Catalog, FILE_NAME};
use crate::{Error, Result};

/// What a rescue copies, and whether each is the user's work. The trees are left to be rebuilt.
const RESCUED: [(&str, bool); 16] = [
    ("folders", true),
    ("exclusions", true),
    ("mounts", false),
    ("own_pictures", false),
    ("photos", false),
    ("masks", false),
    ("files", false),
    ("clusters", false),
    ("examples", true),
    ("copies", false),
    ("keywords", true),
    ("keyword_examples", true),
    ("searches", true),
    ("search_terms", true),
    ("search_examples", true),
    ("judgements", true),
];

impl Catalog {
    /// The first fault that SQLite finds.
    pub fn fault(&self) -> Result<Option<String>> {
        let sql = "SELECT integrity_check FROM pragma_integrity_check(1) WHERE integrity_check != 'ok'
            UNION ALL SELECT 'a row of ' || \"table\" || ' refers to nothing' FROM pragma_foreign_key_check LIMIT 1";
        Ok(self.all(sql, [], |row| row.get(0))?.pop())
    }

    /// Copies each row that can be read of the catalog in `damaged` to a new one in `folder`.
    /// Returns the tables of the user's work that could not be read in full.
    pub fn rescue(damaged: &Path, folder: &Path) -> Result<Vec<&'static str>> {
        let old = Connection::open(damaged.join(FILE_NAME))?;
        // This has SQLite read on where the file is shorter than its header says.
        old.pragma_update(None, "writable_schema", true)?;
        let name = old.query_row("SELECT features FROM library", [], |row| row.get::<_, String>(0));
        let features = name.ok().and_then(|name| Features::named(&name));
        let new = Self::open(folder, features.unwrap_or_default())?;
        new.0.pragma_update(None, "foreign_keys", false)?;
        new.write(|| {
            let mut short = Vec::new();
            for (table, is_work) in RESCUED {
                if !new.copy_rows(&old, table)? && is_work {
                    short.push(table);
                }
            }
            // Numbers that were once given out stay used.
            let mut counters = old.prepare("SELECT seq, name FROM sqlite_sequence")?;
            for counter in
                counters.query_map([], |row| <(i64, String)>::try_from(row))?.map_while(|row| row.ok())
            {
                new.run("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", counter)?;
            }
            new.0.execute_batch(include_str!("drop_orphans.sql"))?;
            features.map_or_else(|| new.switch_features(Features::default()), |_| Ok(()))?;
            Ok(short)
        })
    }

    /// Whether every row could be read. It reads from both ends towards any damage.
    fn copy_rows(&self, old: &Connection, table: &str) -> Result<bool> {
        for order in ["", "ORDER BY rowid DESC"] {
            let Ok(mut reading) = old.prepare(&format!("SELECT * FROM {table} NOT INDEXED {order}")) else {
                break;
            };
            let (columns, mut is_whole) =
                (reading.column_names().collect::<Vec<_>>().join(", "), order.is_empty());
            let count = reading.column_count();
            let sql =
                format!("INSERT OR IGNORE INTO {table} ({columns}) VALUES ({})", vec!["?"; count].join(", "));
            for values in
                reading.query_map([], |row| (0..count).map(|at| row.get::<_, Value>(at)).collect())?
            {
                let Ok::<Vec<Value>, _>(values) = values else {
                    is_whole = false;
                    break;
                };
                match self.run(&sql, params_from_iter(values)) {
                    Err(Error::Catalog(error))
                        if error.sqlite_error_code() == Some(ErrorCode::ConstraintViolation) =>
                    {
                        is_whole = false
                    }
                    inserted => is_whole &= inserted? == 1,
                }
            }
            if is_whole {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Drops all that an extractor gave. The user's work waits to be described anew.
    pub fn switch_features(&self, features: Features) -> Result<()> {
        self.0.execute_batch(include_str!("drop_extractions.sql"))?;
        let sql = "UPDATE library SET features = ?, features_version = ?, tree_photos = 0";
        self.run(sql, (features.name(), features.version()))?;
        self.revise()
    }
}
