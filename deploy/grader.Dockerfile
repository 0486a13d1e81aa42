# The grader: Python 3.11 and numpy. `arena image build` supplies wheels/ and authorities.pem, and builds this.
# The agent host is mounted at run time, so the image outlasts upgrades of the arena.
# A base needs only python3 on its PATH: no step uses a shell, pip or the network.
ARG BASE=python:3.11-slim
FROM ${BASE}

COPY wheels/numpy-*.whl /opt/numpy.whl
RUN ["python3", "-c", "import sys; sys.exit(0 if sys.version_info[:2] == (3, 11) else 'The base must have Python 3.11.')"]
RUN ["python3", "-m", "zipfile", "--extract", "/opt/numpy.whl", "/opt/packages"]

# HTTPS on the ladder needs CA certificates. A base that has none where OpenSSL looks gets certifi's.
COPY authorities.pem /opt/authorities.pem
RUN ["python3", "-c", "import os, shutil, ssl; file = os.path.realpath(ssl.get_default_verify_paths().openssl_cafile); os.makedirs(os.path.dirname(file), exist_ok=True); os.path.exists(file) or shutil.copy('/opt/authorities.pem', file)"]

# Sandboxes can't save bytecode, and the slim images ship none: without it every start compiles numpy.
RUN ["python3", "-c", "import compileall, os, re; [compileall.compile_dir(folder, quiet=1, rx=re.compile('/(tests?|site-packages)/')) for folder in ('/opt/packages', os.path.dirname(os.__file__))]"]

USER 65534:65534
