// Questions that Clang's tree answers without running anything.
#pragma once

#include "Clang.h"

namespace systole {

/// Whether `test` holds for some statement or expression in `code`, in the bodies of its lambdas too.
bool anyIn(const clang::Stmt *code, llvm::function_ref<bool(const clang::Stmt *)> test);

/// Whether the code names a variable or a member of this name.
bool mentions(const clang::Stmt *code, llvm::StringRef name);

/// Those that the statement declares.
std::vector<const clang::VarDecl *> variablesOf(const clang::Stmt *statement);

/// Whether the statement assigns a scalar variable by its name, or binds it to something that could assign it.
bool mayAssign(const clang::Stmt *code, const clang::ValueDecl *variable);

/// The definition that a call runs. Null if it is in another file, or the linker or the loader may choose another.
const clang::FunctionDecl *bodyOf(const clang::FunctionDecl *function);

/// Whether this is the class std::`name`.
bool isStandard(clang::QualType type, llvm::StringRef name);

/// A pointer, or the library's wrapper around one.
bool isPlainIterator(clang::QualType type);

/// Whether the type's destructor, or that of a part of it, does anything.
bool needsDestroying(clang::QualType type);

/// Invalid if the code is only a part of a macro's expansion, or is not rewritable.
clang::CharSourceRange ownTextOf(const clang::Stmt *code, const clang::ASTContext &context);

/// A jump that enters the scope of one of the block's declarations without running it, if there is one.
const clang::Stmt *jumpOver(const clang::Stmt *declaration, const clang::CompoundStmt *block,
                            const clang::FunctionDecl *function);

/// The statements that a block, a branch or a loop holds. Nothing for what cannot be taken apart.
std::vector<const clang::Stmt *> innerStatementsOf(const clang::Stmt *code);

} // namespace systole
