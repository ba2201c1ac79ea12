# One non-recursive build. Each */rules.mk adds the targets of its folder.
VERSION := 0.2.0
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules
# Use every processor, unless the caller has chosen or `clean` would race with the other goals.
ifeq ($(MAKELEVEL)$(filter -j% clean,$(MAKEFLAGS) $(MAKECMDGOALS)),0)
MAKEFLAGS += -j$(shell nproc)
endif

CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
LDFLAGS ?= -Wl,-z,relro,-z,now
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes -Wmissing-prototypes \
            -Wno-missing-field-initializers $(if $(CI),-Werror)

SERVER_PACKAGES := libmicrohttpd sqlite3 jansson libpcre2-8 glib-2.0 libsodium libxxhash libzstd zlib \
                   libarchive libcurl libgit2
WORKER_PACKAGES := jansson gio-unix-2.0 libarchive libcurl libpcre2-8 libxxhash
# Asked on first use, which comes after missing packages have been installed.
PACKAGE_CFLAGS = $(eval PACKAGE_CFLAGS := \
    $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(SERVER_PACKAGES) $(WORKER_PACKAGES))))$(PACKAGE_CFLAGS)
# libsupc++ is here for its demangler.
SERVER_LIBS = $(shell pkg-config --libs $(SERVER_PACKAGES)) -lsupc++ -lm
WORKER_LIBS = $(shell pkg-config --libs $(WORKER_PACKAGES)) -lsupc++ -lm
COMPILE_FLAGS = -std=gnu17 -D_GNU_SOURCE -DWARPWATCH_VERSION='"$(VERSION)"' -DPCRE2_CODE_UNIT_WIDTH=8 -pthread \
                -Iserver -I. $(PACKAGE_CFLAGS) $(WARNINGS) $(CPPFLAGS)

# The worker reads logs by the server's rules. It links only what it calls of these.
SHARED_LAYERS := base tools protocol report grouping hints replay
SHARED_SOURCES := $(wildcard $(foreach layer,$(SHARED_LAYERS),server/$(layer)/*.c server/$(layer)/*/*.c server/$(layer)/*/*/*.c))
SERVER_SOURCES := $(wildcard server/*/*.c server/*/*/*.c server/*/*/*/*.c)
WORKER_SOURCES := $(filter-out worker/main.c,$(wildcard worker/*.c worker/*/*.c worker/*/*/*.c))

# Files compiled into each program, as NAME=PATH. A folder brings every file below it.
SERVER_EMBEDS := schema=schema openapi=server/api/openapi
WORKER_EMBEDS :=
build/server-files.c: $(wildcard schema schema/* server/api/openapi server/api/openapi/*)

# $(call variant,FOLDER,FLAGS) builds both programs in FOLDER with those compiler flags.
define variant
$1/obj/%.o: %.c Makefile | build/packages/build
	@mkdir -p $$(@D)
	@echo "CC $$@"
	@$$(CC) $$(COMPILE_FLAGS) $2 -MMD -MP -c $$< -o $$@
$1/libserver.a: $$(SERVER_SOURCES:%.c=$1/obj/%.o) build/obj/build/server-files.o
$1/libworker.a: $$(patsubst %.c,$1/obj/%.o,$$(WORKER_SOURCES) $$(SHARED_SOURCES)) build/obj/build/worker-files.o
$1/libserver.a $1/libworker.a:
	@$$(RM) $$@ && $$(AR) qcsT $$@ $$^
$1/warpwatch: $1/obj/server/main.o $1/libserver.a
	@echo "LD $$@"
	@$$(CC) $2 $$(LDFLAGS) -pthread $$^ $$(SERVER_LIBS) -o $$@
$1/warpwatch-worker: $1/obj/worker/main.o $1/libworker.a
	@echo "LD $$@"
	@$$(CC) $2 $$(LDFLAGS) -pthread $$^ $$(WORKER_LIBS) -o $$@
endef
ASAN_FLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
$(eval $(call variant,build,$$(CFLAGS)))
$(eval $(call variant,build/asan,$(ASAN_FLAGS)))
$(eval $(call variant,build/tsan,-O1 -g -fsanitize=thread))

.PHONY: all clean
all: build/warpwatch build/warpwatch-worker

build/server-files.c: deploy/embed.sh
	@mkdir -p $(@D) && deploy/embed.sh $(SERVER_EMBEDS) >$@
build/worker-files.c: deploy/embed.sh
	@mkdir -p $(@D) && deploy/embed.sh $(WORKER_EMBEDS) >$@
# Link-time optimization would part their assembly from the C that names its labels.
build/obj/build/%-files.o: override CFLAGS += -fno-lto

build/packages/%: deploy/packages/%.txt
	@deploy/install-packages.sh $<
	@mkdir -p $(@D) && touch $@

clean:
	$(RM) -r build

include $(wildcard */rules.mk deploy/*/rules.mk tests/*/rules.mk)
-include $(shell find build -name '*.d' -path '*/obj/*' 2>/dev/null)
