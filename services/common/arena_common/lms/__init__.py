"""The course at the LMS, over LTI Advantage. The gateway and `arena admin` both call it through these."""
