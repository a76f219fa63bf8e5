# The context is a directory that holds a tejun built for Linux. `make image` and a release make one.
# It has a shell and a C library, since an agent's tasks run in it: add their programs in an image of your own.
FROM debian:bookworm-slim

RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates tini \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin tejun

COPY tejun /usr/bin/tejun

USER 10001:10001
EXPOSE 7480
# tini reaps what tasks leave behind. It passes TERM to tejun alone, so an agent can finish its tasks.
ENTRYPOINT ["tini", "--", "tejun"]
CMD ["help"]
