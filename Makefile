BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
STAMP := .venv/.installed
C_FILES := $(shell find engine services -name '*.[ch]')
BUILT_FROM := pyproject.toml setup.py constraints.txt build_stubs.py kit/arena_client/stamp.py \
	$(wildcard proto/arena_proto/v1/*.proto) $(C_FILES)

.PHONY: setup system demo run test-quick test test-long lint bench constraints clean

setup: $(STAMP)

system:
	@sh scripts/system-packages.sh

$(STAMP): $(BUILT_FROM) | system
	@sh scripts/venv.sh
	@touch $@

demo: setup
	@$(BIN)/arena demo $(ARGS)

run: setup
	@$(BIN)/arena up $(ARGS)

test-quick: setup
	$(PYTEST) -m "not long" @tests/quick.txt $(ARGS)

test: setup
	$(PYTEST) -m "not long" $(ARGS)

test-long: setup
ifdef NO_EXTRAS
	$(PYTEST) -m "long and not extra" $(ARGS)
else
	$(PYTEST) -m "long and not alone" $(ARGS)
	$(BIN)/pytest -m alone
endif

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	for entry in $(wildcard agents/*/agent.py); do \
		MYPYPATH=$$(dirname $$entry) $(BIN)/mypy $$(dirname $$entry)/*.py || exit; done
	$(BIN)/lint-imports
	$(CC) -std=c11 -O3 -Wall -Wextra -Wpedantic -Werror -shared -fPIC -o /dev/null \
		-isystem "$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("include"))')" \
		-Iengine/arena_engine/c -Iservices/common/wire -fcommon $(filter %.c,$(C_FILES))
	$(CC) -std=c11 -O2 -Wall -Wextra -Wpedantic -Werror -o /dev/null bench/peers/*.c

bench: setup
	@$(BIN)/python -c 'import envpool, pgx, pyspiel' 2>/dev/null || \
		$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]'
	@$(BIN)/python -m bench $(ARGS)

# After upgrading packages in .venv, this pins what is there. Two pins have no wheel for the newest Pythons.
constraints:
	$(BIN)/pip freeze --exclude-editable | sed -E -e 's/^numpy==.*/&; python_version < "3.14"/' \
		-e 's/^pettingzoo==.*/&; python_version < "3.15"/' > constraints.txt

clean:
	rm -rf .venv build dist *.egg-info proto/arena_proto/v1/*_pb2* engine/*/*.so services/*/*/*.so
