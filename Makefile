PYTHON ?= python3
PYTHON_VERSION := $(shell cat .python-version)
CHECK_VERSION := import sys; sys.exit(sys.version_info < tuple(map(int, "$(PYTHON_VERSION)".split("."))))
TIER ?= quick
BIN := .venv/bin
REQUIREMENTS := pyproject.toml constraints.txt $(wildcard */requirements.txt services/*/requirements.txt)
TOOLS := minio-server kubernetes-server kubernetes-client etcd argo-cli
PROMETHEUS := prometheus prometheus-pushgateway

IMAGES := corpus embeddings debias nmt-train opennmt evaluate workflows
IMAGE_PREFIX ?= localhost/equimt
IMAGE_TAG ?= $(shell sed -n 's/^version = "\(.*\)"/\1/p' pyproject.toml)
BUILDER ?= $(if $(shell command -v buildah),buildah,docker)
TEST_PREFIX := localhost/equimt-test
WHEELS ?= $(PIP_FIND_LINKS)

.PHONY: help demo test test-gpu lint tools images test-images docs manifests three-ticks constraints

help: ## List the targets
	@grep -hE '^[a-z%-]+:.*##' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 14

.venv/installed: $(REQUIREMENTS) .python-version
	@$(PYTHON) -c '$(CHECK_VERSION)' || { echo "equimt needs Python $(PYTHON_VERSION) or later, and \
	$(PYTHON) is $$($(PYTHON) -V 2>&1). Run: make PYTHON=/path/to/python$(PYTHON_VERSION)" >&2; exit 2; }
	@$(BIN)/python -c '$(CHECK_VERSION)' 2> /dev/null || $(PYTHON) -m venv --clear .venv
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@

demo: .venv/installed ## Run the six variants on the generated corpus
	$(BIN)/equimt run demo

test: .venv/installed-dev ## Run the quick tests, or with TIER=all every test; those that lack a server or data skip
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest -q -n 2 --dist loadfile $(if $(filter all,$(TIER)),,-m 'not slow')

test-gpu: .venv/installed-dev ## Run every GPU test and benchmark; fails without a GPU
	$(BIN)/python -c 'import torch; torch.cuda.init()'
	$(BIN)/pytest -q $$(grep -rlE --include='test_*.py' 'needs (a|two) GPU' tests)
	$(BIN)/python -m benchmarks.training.gpu $(ARGS)

lint: .venv/installed-dev ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.tools/installed: Makefile
	micromamba $(if $(wildcard .tools/conda-meta),install,create) -q -y -p "$(CURDIR)/.tools" -c conda-forge $(TOOLS)
	touch $@

# conda-forge has no Pushgateway. Debian's packages are only unpacked, as installing them starts daemons.
.tools/bin/promtool: | .tools/installed
	mkdir -p .tools/debian
	cd .tools/debian && apt-get download -qq $(PROMETHEUS) && for file in *.deb; do dpkg -x $$file . && rm $$file; done
	ln -sfr .tools/debian/usr/bin/* .tools/bin/

SERVERS := .tools/installed $(if $(shell command -v apt-get),.tools/bin/promtool)

tools: .venv/installed $(SERVERS) ## Install the tests' servers (needs micromamba; Prometheus needs apt) and OpenNMT-py
	$(BIN)/equimt setup opennmt

images: $(IMAGES:%=image-%) ## Build every image; set BUILDER, IMAGE_PREFIX, IMAGE_TAG, BASE_IMAGE or BUILD_FLAGS

image-opennmt: RECIPE := --file services/nmt-train/Dockerfile --target opennmt
image-workflows: RECIPE := --file workflows/Dockerfile
image-%: ## Build one image, such as image-evaluate
	BUILDAH_LAYERS=true $(BUILDER) build $(or $(RECIPE),--file services/$*/Dockerfile) $(BUILD_FLAGS) \
		$(BASE_IMAGE:%=--build-arg BASE_IMAGE=%) --tag $(IMAGE_PREFIX)/$*:$(IMAGE_TAG) .

test-images: .venv/installed-dev $(SERVERS) ## Build the images on a Debian base and run a study in them (as root; needs buildah, debootstrap, micromamba)
	sh tests/images/base.sh $(TEST_PREFIX)/base
	$(MAKE) images BUILDER=buildah IMAGE_PREFIX=$(TEST_PREFIX) IMAGE_TAG=latest BASE_IMAGE=$(TEST_PREFIX)/base \
		BUILD_FLAGS="--pull-never --isolation chroot $(WHEELS:%=--volume %:/wheels:ro)"
	CI=true EQUIMT_TEST_IMAGES=$(TEST_PREFIX) $(BIN)/pytest -q \
		tests/images/test_built_images.py tests/cluster/test_workflow_execution.py::test_workflow_and_local_run_produce_the_same_scores_and_cache_keys
	buildah images --format '{{.Name}} {{.Size}}' | grep '^$(TEST_PREFIX)/'

docs: .venv/installed ## Generate docs/reference from the code
	$(BIN)/python docs/reference/generate.py

manifests: .venv/installed-dev ## Render the Argo objects under k8s/argo
	$(BIN)/hera generate yaml workflows --to k8s/argo

three-ticks: .venv/installed-dev ## Run three retraining cycles on the demo, against MinIO
	PYTHONPATH=tests $(BIN)/python -m retraining.three_cycles

bench-%: .venv/installed-dev ## Time equimt against its peers (bench-embeddings, -training, -audit, -hub) or alone (bench-commands, -corpus)
	$(BIN)/python -m benchmarks.$* $(ARGS)

constraints: ## Pin the versions that are in .venv now
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt
