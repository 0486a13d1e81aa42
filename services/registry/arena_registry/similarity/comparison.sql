-- name: is_finished(method, ids)$
SELECT EXISTS (SELECT FROM comparison WHERE method = :method AND submission_ids = :ids);

-- name: tokenised(method, ids)
SELECT submission_id, octet_length(skeleton) AS length, problem
FROM skeletons WHERE method = :method AND submission_id = ANY(:ids);

-- name: bundle(id)$
SELECT zip FROM bundles WHERE submission_id = :id;

-- name: save_skeleton(id, method, skeleton, problem)!
INSERT INTO skeletons (submission_id, method, skeleton, problem) VALUES (:id, :method, :skeleton, :problem)
ON CONFLICT (submission_id) DO UPDATE SET method = :method, skeleton = :skeleton, problem = :problem;

-- name: skeleton(id, length)$
SELECT left(skeleton, :length) FROM skeletons WHERE submission_id = :id;

-- name: replace_comparison(method, ids)!
WITH forgotten AS (DELETE FROM code_matches)
INSERT INTO comparison (method, submission_ids) VALUES (:method, :ids)
ON CONFLICT (only_row) DO UPDATE SET method = :method, submission_ids = :ids;

-- name: add_matches(submission_id, other, share, other_share, shared)*!
INSERT INTO code_matches (submission_id, other, share, other_share, shared)
VALUES (:submission_id, :other, :share, :other_share, :shared);

-- name: add_problems(submission_id, problem)*!
INSERT INTO code_matches (submission_id, other, share, other_share, shared, problem)
VALUES (:submission_id, '', 0, 0, 0, :problem);

-- name: earlier(method)
-- The length is null for an entry that this method has not tokenised.
SELECT name, CASE WHEN method = :method THEN octet_length(skeleton) END AS length FROM earlier_entries ORDER BY name;

-- name: earlier_bundle(name)$
SELECT zip FROM earlier_entries WHERE name = :name;

-- name: earlier_skeleton(name, length)$
SELECT left(skeleton, :length) FROM earlier_entries WHERE name = :name;

-- name: save_earlier(name, method, skeleton)!
UPDATE earlier_entries SET method = :method, skeleton = :skeleton WHERE name = :name;
