# Shortcuts only: each target prints the command that it runs.

# Windows has a python3 that only opens its store, so each name is tried, not looked up.
ifndef PYTHON
PYTHON := $(if $(filter 3,$(shell python3 -c "print(3)" 2>&1)),python3,python)
endif

AGENT = my_agent
PRESETS =
GAMES =
OPPONENT =
OLD = submission.zip
NEW = $(AGENT)
ARGS =

# PYTHON is a path, which may have spaces, or else a command such as `py -3`.
RUN = $(if $(findstring /,$(PYTHON))$(findstring \,$(PYTHON)),"$(PYTHON)",$(PYTHON))
PLAY = $(if $(PRESETS),--preset $(PRESETS)) $(if $(GAMES),--games $(GAMES)) $(if $(OPPONENT),--opponent $(OPPONENT))

.PHONY: check setup package submit test play-local compare

check:
	$(RUN) check.py $(ARGS)

setup:
	$(RUN) check.py --setup

package:
	$(RUN) package.py $(ARGS)

submit:
	$(RUN) submit.py $(ARGS)

test:
	$(RUN) -m unittest discover -s tests

play-local:
	$(RUN) -m arena_client.local --agent "$(AGENT)" $(strip $(PLAY) $(ARGS))

compare:
	$(RUN) compare.py "$(OLD)" "$(NEW)" $(strip $(if $(GAMES),--games $(GAMES)) $(ARGS))
