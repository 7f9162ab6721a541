# make && build/caller
SSPUR ?= sspur
PACKAGE := ../geometry

all: build/program build/caller

# The + shares make's jobserver, and the depfile lists every source and manifest.
build/program: $(PACKAGE)/lib.ssp
	+$(SSPUR) build $< -o $@ --depfile $@.d

# This also writes geometry.h and geometry.pc.
build/libgeometry.a: $(PACKAGE)/lib.ssp
	+$(SSPUR) build --lib $< -o $@ --depfile $@.d

build/caller: $(PACKAGE)/caller.c build/libgeometry.a
	$(CC) $(CFLAGS) $< -o $@ $(shell pkg-config --cflags --libs build/geometry.pc)

clean:
	rm -rf build

.PHONY: all clean
-include build/*.d
