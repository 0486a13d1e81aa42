-- name: audit(actor, action, details)!
INSERT INTO public.audit_log (actor, action, details) VALUES (:actor, :action, :details);
