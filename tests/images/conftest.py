"""The tests of built images run only when `make test-images` names their file."""

collect_ignore = ["test_built_images.py"]
