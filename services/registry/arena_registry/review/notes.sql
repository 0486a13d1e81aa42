-- name: notes(id)
SELECT kind, author, text, at FROM review_notes WHERE submission_id = :id ORDER BY id;

-- name: add(id, kind, author, text)!
INSERT INTO review_notes (submission_id, kind, author, text) VALUES (:id, :kind, :author, :text);

-- name: ask(id)!
UPDATE submissions SET needs_answer = true, read_by = NULL WHERE id = :id;

-- name: answer(id)$
UPDATE submissions SET needs_answer = false WHERE id = :id AND needs_answer RETURNING true;

-- name: open_questions(handle)$
SELECT ARRAY(SELECT id FROM submissions WHERE handle = :handle AND needs_answer ORDER BY id);
