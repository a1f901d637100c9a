// Lets a region in a template pick the launcher of its instantiation. Its names follow the rule in host.h.
#pragma once

#include <systole/host.h>

/// Delays a static assertion until the template around it is instantiated.
template <class> constexpr int systole_dependent(int systole_value) { return systole_value; }

/// A lambda, with a number that tells it from others.
template <class SystoleLambda, unsigned SystoleTag> struct SystoleTagged : SystoleLambda {
  constexpr explicit SystoleTagged(SystoleLambda &&systole_lambda)
      : SystoleLambda(static_cast<SystoleLambda &&>(systole_lambda)) {}
};

template <unsigned SystoleTag, class SystoleLambda>
constexpr SystoleTagged<SystoleLambda, SystoleTag> systole_tagged(SystoleLambda systole_lambda) {
  return SystoleTagged<SystoleLambda, SystoleTag>(static_cast<SystoleLambda &&>(systole_lambda));
}

template <class SystoleType> constexpr unsigned systole_tag = 0;
template <class SystoleType> constexpr unsigned systole_tag<SystoleType &> = systole_tag<SystoleType>;
template <class SystoleType> constexpr unsigned systole_tag<SystoleType &&> = systole_tag<SystoleType>;
template <class SystoleType> constexpr unsigned systole_tag<const SystoleType> = systole_tag<SystoleType>;
template <class SystoleLambda, unsigned SystoleTag>
constexpr unsigned systole_tag<SystoleTagged<SystoleLambda, SystoleTag>> = SystoleTag;

template <class SystoleType> constexpr unsigned systole_tag_of() { return systole_tag<SystoleType>; }

constexpr bool systole_is_in_word(char systole_c) {
  return systole_c == '_' || (systole_c >= '0' && systole_c <= '9') || (systole_c >= 'a' && systole_c <= 'z') ||
         (systole_c >= 'A' && systole_c <= 'Z');
}

/// Whether a function's signature has the word among its template arguments.
constexpr bool systole_mentions(const char *systole_signature, const char *systole_word) {
  while (*systole_signature != '=')
    ++systole_signature;
  for (; *systole_signature; ++systole_signature) {
    int systole_length = 0;
    while (systole_word[systole_length] && systole_word[systole_length] == systole_signature[systole_length])
      ++systole_length;
    if (!systole_word[systole_length] && !systole_is_in_word(systole_signature[-1]) &&
        !systole_is_in_word(systole_signature[systole_length]))
      return true;
  }
  return false;
}

/// For what is declared after the template, where its name cannot be written yet.
template <class SystoleType> constexpr bool systole_is_called(const char *systole_name) {
  return systole_mentions(__PRETTY_FUNCTION__, systole_name);
}
#if __cplusplus >= 201703L
template <auto SystoleValue> constexpr bool systole_is_called(const char *systole_name) {
  return systole_mentions(__PRETTY_FUNCTION__, systole_name);
}
#endif
