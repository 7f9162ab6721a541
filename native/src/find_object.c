/* Tells the embedded unwinder where a function's unwinding tables are.
 *
 * The unwinder comes from the machine that builds sspur. From glibc 2.35 on it asks the loader's
 * _dl_find_object, which an older C library lacks, so it is given this one. Like everything in the
 * runtime but ss_*, it is hidden from programs. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>

#ifdef DLFO_EH_SEGMENT_TYPE
struct search {
  ElfW(Addr) address;
  void *tables;
};

static int visit(struct dl_phdr_info *object, size_t size, void *data) {
  struct search *search = data;
  void *tables = 0;
  int holds = 0;
  (void)size;
  for (int i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    ElfW(Addr) start = object->dlpi_addr + segment->p_vaddr;
    if (segment->p_type == PT_LOAD && search->address - start < segment->p_memsz) holds = 1;
    if (segment->p_type == DLFO_EH_SEGMENT_TYPE) tables = (void *)start;
  }
  if (holds) search->tables = tables;
  return holds;
}

int _dl_find_object(void *address, struct dl_find_object *result) {
  struct search search = {(ElfW(Addr))address, 0};
  if (!dl_iterate_phdr(visit, &search)) return -1;
  *result = (struct dl_find_object){.dlfo_eh_frame = search.tables};
  return 0;
}
#endif
