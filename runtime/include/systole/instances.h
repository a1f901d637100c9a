// Lets a region in a template pick the launcher of its instantiation.
#pragma once

#include <systole/host.h>

namespace systole {

/// Delays a static assertion until the template around it is instantiated.
template <class> constexpr int dependent(int value) { return value; }

/// A lambda, with a number that tells it from others.
template <class Lambda, unsigned Tag> struct Tagged : Lambda {
  constexpr explicit Tagged(Lambda &&lambda) : Lambda(static_cast<Lambda &&>(lambda)) {}
};

template <unsigned Tag, class Lambda> constexpr Tagged<Lambda, Tag> tagged(Lambda lambda) {
  return Tagged<Lambda, Tag>(static_cast<Lambda &&>(lambda));
}

namespace detail {

template <class T> constexpr unsigned kTag = 0;
template <class T> constexpr unsigned kTag<T &> = kTag<T>;
template <class T> constexpr unsigned kTag<T &&> = kTag<T>;
template <class T> constexpr unsigned kTag<const T> = kTag<T>;
template <class Lambda, unsigned Tag> constexpr unsigned kTag<Tagged<Lambda, Tag>> = Tag;

constexpr bool isWordCharacter(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// Whether a function's signature has `word` among its template arguments.
constexpr bool mentions(const char *signature, const char *word) {
  while (*signature != '=')
    ++signature;
  for (; *signature; ++signature) {
    int length = 0;
    while (word[length] && word[length] == signature[length])
      ++length;
    if (!word[length] && !isWordCharacter(signature[-1]) && !isWordCharacter(signature[length]))
      return true;
  }
  return false;
}

} // namespace detail

template <class T> constexpr unsigned tagOf() { return detail::kTag<T>; }

/// For what is declared after the template, where its name cannot be written yet.
template <class T> constexpr bool isCalled(const char *name) { return detail::mentions(__PRETTY_FUNCTION__, name); }
#if __cplusplus >= 201703L
template <auto Value> constexpr bool isCalled(const char *name) { return detail::mentions(__PRETTY_FUNCTION__, name); }
#endif

} // namespace systole
