# Prints the Python to build with: $PYTHON, or 3.11 as on the grader, or else any newer one.
for candidate in ${PYTHON:-python3.11 python3 python3.12 python3.13 python3.14 python3.15 /usr/bin/python3}; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        echo "$candidate"
        exit 0
    fi
done
echo "Python 3.11 or later was not found; install it, or name it as in: make setup PYTHON=/path/to/python3" >&2
exit 1
