"""The OpenNMT-py engine. Only `driver.py` runs in OpenNMT-py's virtual environment."""
