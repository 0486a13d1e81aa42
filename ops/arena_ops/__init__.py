"""Running an arena on a machine: its home, processes and database, backups, deployment and the doctor."""

FIRST_STAFF_HANDLE = "operator"
