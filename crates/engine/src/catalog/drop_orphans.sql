DELETE FROM photos WHERE id NOT IN (SELECT photo FROM masks);
DELETE FROM masks WHERE photo NOT IN (SELECT id FROM photos);
UPDATE photos SET twin = NULL WHERE twin NOT IN (SELECT id FROM photos);
UPDATE files SET photo = NULL WHERE photo NOT IN (SELECT id FROM photos);
DELETE FROM keyword_examples
    WHERE keyword NOT IN (SELECT id FROM keywords) OR example NOT IN (SELECT id FROM examples);
DELETE FROM search_terms WHERE search NOT IN (SELECT id FROM searches);
DELETE FROM search_examples
    WHERE search NOT IN (SELECT id FROM searches) OR example NOT IN (SELECT id FROM examples);
DELETE FROM judgements WHERE search NOT IN (SELECT id FROM searches);
UPDATE judgements SET example = NULL WHERE example NOT IN (SELECT id FROM examples);
