"""Playing agents on the student's own machine, with clocks and files that behave as the grader's do."""
