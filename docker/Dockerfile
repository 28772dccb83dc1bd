# One image for the master, the workers and JupyterLab. Build it from the project's root.
ARG SPARK_VERSION=4.2.1
FROM apache/spark:${SPARK_VERSION}-scala2.13-java21-python3-ubuntu
ARG SPARK_VERSION

USER root
COPY pyproject.toml README.md /tmp/uniques/
COPY app /tmp/uniques/app
# The image has its own PySpark. pip's copy is needed only to choose the versions of the rest, py4j among them.
RUN python3 -m pip install --no-cache-dir --upgrade pip \
 && python3 -m pip install --no-cache-dir "/tmp/uniques[notebook]" "pyspark==${SPARK_VERSION}" \
 && python3 -m pip uninstall --yes pyspark \
 && rm -rf /tmp/uniques \
 && install -d -o spark -g spark /home/spark /data /opt/spark/conf \
 && install -d -o spark -g spark -m 700 /opt/uniques/secret

COPY docker/with-secret docker/spark-defaults.conf app/submit.py /opt/uniques/
# A new volume starts as a copy of this folder, owner included.
COPY --chown=spark:spark examples /data/examples
COPY --chown=spark:spark notebooks /data/notebooks

# The image's user has no home, and Jupyter needs one.
ENV HOME=/home/spark LANG=C.UTF-8 LC_ALL=C.UTF-8 PYTHONPATH=/opt/spark/python PATH=/opt/uniques:/opt/spark/bin:$PATH
WORKDIR /data
USER spark
