// The copies find each other through an ELF note. A symbol would not do: a program does not export its own, and a
// version script hides a library's.
#include "process.h"

#include "address.h"

#include <systole/version.h>

#include <link.h>
#include <pthread.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>

// The emulator is another device, with a runtime of its own.
#ifdef SYSTOLE_EMULATOR
#define SYSTOLE_NOTE_OWNER "SystEmu"
#else
#define SYSTOLE_NOTE_OWNER "Systole"
#endif

namespace systole::detail {

struct Process {
  const int version = SYSTOLE_RUNTIME_VERSION; // first, where every version looks for it
  std::recursive_mutex mutex;
  std::map<std::string, void *> objects;
};

/// This copy's way to the state.
[[gnu::used, gnu::visibility("hidden")]] Process *sharedProcess asm("systole_shared_process") = nullptr;

namespace {

struct Note {
  ElfW(Nhdr) header;
  char owner[sizeof SYSTOLE_NOTE_OWNER];
  std::int32_t toProcess; // the distance from here to `sharedProcess`
};

asm(".pushsection .note.systole, \"a\", %note\n"
    ".balign 4\n"
    ".long 8, 4, 1\n"
    ".asciz \"" SYSTOLE_NOTE_OWNER "\"\n"
    ".long systole_shared_process - .\n"
    ".popsection");

Process *processIn(const dl_phdr_info &module, const ElfW(Phdr) & segment) {
  const auto aligned = [unit = std::max<Index>(segment.p_align, 4)](Index at) { return (at + unit - 1) / unit * unit; };
  for (Index at = 0; at + sizeof(Note) <= segment.p_memsz;) {
    const Note &note = *reinterpret_cast<const Note *>(byteAt(module.dlpi_addr + segment.p_vaddr, at));
    if (note.header.n_namesz == sizeof note.owner &&
        std::memcmp(note.owner, SYSTOLE_NOTE_OWNER, sizeof note.owner) == 0)
      return *reinterpret_cast<Process **>(byteAt(addressOf(&note.toProcess), note.toProcess));
    at = aligned(aligned(at + Index{sizeof note.header} + note.header.n_namesz) + note.header.n_descsz);
  }
  return nullptr;
}

/// The loader runs one constructor at a time, so no two copies can both think that they are the first.
[[gnu::constructor(101)]] void joinProcess() {
  const auto search = [](dl_phdr_info *module, size_t, void *) {
    for (int i = 0; i < module->dlpi_phnum && !sharedProcess; ++i)
      if (module->dlpi_phdr[i].p_type == PT_NOTE)
        sharedProcess = processIn(*module, module->dlpi_phdr[i]);
    return static_cast<int>(sharedProcess != nullptr);
  };
  if (!dl_iterate_phdr(search, nullptr))
    sharedProcess = new Process;
}

/// The error handler is part of the state that is out of reach.
[[noreturn]] void abandonProcess(const char *why) {
  std::fprintf(stderr, "error: systole: %s\n", why);
  std::abort();
}

struct ThreadKey {
  pthread_key_t key;
  ThreadKey() {
    if (pthread_key_create(&key, std::free) != 0)
      abandonProcess("the process has run out of keys for thread-specific data");
  }
};

} // namespace

void *findInProcess(const char *name, void *(*create)()) {
  if (!sharedProcess) // Another constructor has come first.
    joinProcess();
  if (sharedProcess->version != SYSTOLE_RUNTIME_VERSION)
    abandonProcess("parts of this program were built with different versions of Systole; build them all with one");
  const std::lock_guard lock(sharedProcess->mutex);
  void *&object = sharedProcess->objects[name];
  return object ? object : object = create();
}

ThreadState &thisThread() {
  static const pthread_key_t key = processWide<ThreadKey>("thread key").key;
  if (void *known = pthread_getspecific(key))
    return *static_cast<ThreadState *>(known);
  void *state = std::calloc(1, sizeof(ThreadState));
  if (!state || pthread_setspecific(key, state) != 0)
    abandonProcess("out of memory");
  return *static_cast<ThreadState *>(state);
}

} // namespace systole::detail
