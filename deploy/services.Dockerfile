# One image for every service. `arena deploy image` puts the wheels and install_services.py into wheels/ and builds this.
# A base needs Python 3.11, the C++ runtime, libseccomp and ldconfig: no step uses a shell or the network.
ARG BASE=python:3.11-slim
FROM ${BASE}

ENV PATH=/opt/arena/bin:/usr/local/bin:/usr/bin:/bin HOME=/tmp

COPY wheels /opt/wheels
RUN ["python3", "/opt/wheels/install_services.py"]
USER 10001:10001
ENTRYPOINT ["arena"]
