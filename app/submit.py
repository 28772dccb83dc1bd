"""spark-submit --py-files dist/uniques.zip app/submit.py JOB INPUT... -o DIR"""

from uniques.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
