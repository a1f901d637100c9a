// One runtime for a process. The program and each shared library link a copy of the runtime's code, and these copies
// share their state. It must not point into any of them, as to a virtual table or a string literal: that library may be
// unloaded.
#pragma once

struct CUstream_st;
struct systole_scope;

namespace systole::detail {

void *findInProcess(const char *name, void *(*create)());

/// The process's one object of this name. It is never destroyed, since static destructors may run regions.
template <class T> T &processWide(const char *name) {
  return *static_cast<T *>(findInProcess(name, []() -> void * { return new T(); }));
}

class Backlog;
struct Original;
class StreamFacts;

/// What each thread has one of. It starts as zeros, and outlasts the program's thread_local variables.
struct ThreadState {
  CUstream_st *stream;
  StreamFacts *streamFacts;
  systole_scope *namedScope, *offeredScope;
  Backlog *backlog; // of the scope whose steps follow on from each other
  Original *preparedOriginal;
  int runningOriginals;
  bool isInErrorHandler;
};

ThreadState &thisThread();

} // namespace systole::detail
