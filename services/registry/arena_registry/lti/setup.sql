-- name: setup()^
SELECT platform, course, ARRAY(
    SELECT subject FROM campus_users WHERE way = 'lti' AND role <> 'student' AND issuer = CAST(platform AS json) ->> 'issuer'
) AS staff_ids
FROM lti_setup;

-- name: set_platform(platform)!
INSERT INTO lti_setup (platform) VALUES (:platform) ON CONFLICT (is_the_one) DO UPDATE SET platform = excluded.platform;

-- name: set_course(course)!
UPDATE lti_setup SET course = :course;

-- name: remove()$
WITH forgotten AS (DELETE FROM lti_deliveries) DELETE FROM lti_setup RETURNING true;

-- name: private_key()$
SELECT private_key FROM lti_key;

-- name: keep_first_key(private_key)$
INSERT INTO lti_key (private_key) VALUES (:private_key)
ON CONFLICT (is_the_one) DO UPDATE SET is_the_one = true RETURNING private_key;
