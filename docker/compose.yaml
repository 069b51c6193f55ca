# A master, two workers and PostGIS on one machine. docs/clusters.md says how to use it.
name: searoom

x-searoom: &searoom
  image: searoom
  pull_policy: never  # it is built here; a registry's image of that name is someone else's
  volumes:
    - warehouse:/data
    - ${AIS_FOLDER:-../jobs/sample}:/ais:ro

services:
  master:
    <<: *searoom
    build:
      context: ..
      dockerfile: docker/Dockerfile
    hostname: master
    command: [master, --host, master]
    ports:
      - 127.0.0.1:8080:8080  # Spark asks for no password

  worker:
    <<: *searoom
    command: [worker, --cores, "2", --memory, 2g, "spark://master:7077"]
    depends_on: [master]
    deploy:
      replicas: 2

  postgis:
    image: postgis/postgis:17-3.5
    environment:
      POSTGRES_DB: searoom
      POSTGRES_USER: searoom
      POSTGRES_PASSWORD: ${PGPASSWORD:?choose the database's password with export PGPASSWORD=...}
    volumes:
      - postgis:/var/lib/postgresql/data
    ports:
      - 127.0.0.1:5432:5432
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, searoom]
      interval: 2s
      retries: 60

  nightly:
    <<: *searoom
    profiles: [job]
    hostname: nightly
    environment:
      PGPASSWORD: ${PGPASSWORD}
    command:
      - spark-submit
      - --master=spark://master:7077
      - /opt/searoom/jobs/run.py
      - /ais
      - --publish=postgresql://searoom@postgis/searoom
    depends_on:
      worker: {condition: service_started}
      postgis: {condition: service_healthy}

volumes:
  warehouse:
  postgis:
