# A Spark cluster on one machine, with JupyterLab. See docs/clusters.md.
name: uniques

x-spark: &spark
  build:
    context: .
    dockerfile: docker/Dockerfile
  user: spark
  # The image's entry point runs these commands without an init of its own.
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - data:/data
    - secret:/opt/uniques/secret

services:
  master:
    <<: *spark
    command: with-secret spark-class org.apache.spark.deploy.master.Master --host master --port 7077 --webui-port 8080
    ports:
      - 127.0.0.1:8080:8080

  worker:
    <<: *spark
    command: >-
      with-secret spark-class org.apache.spark.deploy.worker.Worker
      --cores ${WORKER_CORES:-2} --memory ${WORKER_MEMORY:-2g} --work-dir /opt/spark/work-dir spark://master:7077
    environment:
      SPARK_WORKER_OPTS: -Dspark.worker.cleanup.enabled=true
    depends_on: [master]
    deploy:
      replicas: 2

  jupyter:
    <<: *spark
    command: with-secret jupyter lab --ip 0.0.0.0 --port 8888 --no-browser --notebook-dir /data
    depends_on: [master]
    ports:
      - 127.0.0.1:8888:8888

volumes:
  data:
  secret:
