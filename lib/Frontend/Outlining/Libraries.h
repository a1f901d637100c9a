// What is known of the functions and classes that host statements use, without following them.
#pragma once

#include "Clang.h"

namespace systole {

/// Whether it is declared anywhere inside namespace std.
bool isTheLibrarys(const clang::Decl *decl);

/// Whether it is a class of the library whose name starts with one of these.
bool isKindOf(clang::QualType type, std::initializer_list<llvm::StringRef> prefixes);

/// A vector or an array whose elements lead nowhere else.
bool isFlatContainer(clang::QualType type);

/// A class of the library that holds no pointer to the user's arrays, though a string may itself be an array of bytes.
bool isSelfContained(clang::QualType type);

/// The C library's functions that reach memory only through their arguments, or end the program without looking at it.
bool isPlainLibraryCall(const clang::FunctionDecl *function);

enum class TextUse : std::uint8_t { ReadsToNull, Reads, Writes };

/// What printf and its like, or an operator of the library, does with a character pointer.
TextUse textUseOf(const clang::Expr *pointer, const clang::FunctionDecl *function, const clang::CallExpr *call);

/// An accessor that is one `return`, and neither changes nor checks anything.
bool onlyFindsAPlace(const clang::FunctionDecl *function, int depth = 0);

/// Whether it is one of <systole/grid.h>.
bool isOfGrids(const clang::FunctionDecl *function);

/// Whether a function with no body is one that only computes a value, such as sqrt.
bool onlyComputes(const clang::FunctionDecl *function);

/// `va_start`, `vprintf` and their like.
bool handlesVariadicArguments(const clang::FunctionDecl *function);

} // namespace systole
