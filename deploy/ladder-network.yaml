# The worker and sandboxd where arena.toml has `ladder_network = true`. The image needs nft, ip and setpriv.
# The filter belongs in the host's network namespace, so sandboxd is there, and the worker calls it on a socket.
services:
  worker:
    extends: {file: common.yaml, service: worker}
    environment:
      ARENA_ADDRESSES__SANDBOXD: unix:/run/sockets/sandboxd.sock
    volumes:
      - ./sockets:/run/sockets:ro

  sandboxd:
    extends: {file: common.yaml, service: sandboxd-on-no-network}
    network_mode: host
    # Docker gives capabilities only to root. setpriv hands this one to the user that envd shares the run folder with.
    user: "0:0"
    cap_add: [NET_ADMIN, SETUID, SETGID]
    entrypoint: [setpriv, "--reuid=${RUN_UID:?}", "--regid=${RUN_GID:?}", --keep-groups, --inh-caps=+net_admin, --ambient-caps=+net_admin, arena]
    healthcheck:
      test: [CMD, setpriv, "--reuid=${RUN_UID:?}", "--regid=${RUN_GID:?}", --keep-groups, python, -m, arena_cli.health, sandboxd]
    environment:
      ARENA_ADDRESSES__SANDBOXD: unix:/run/sockets/sandboxd.sock
    volumes:
      - ./sockets:/run/sockets
