/* What the parts of the Python binding share. _native.pyi describes the module. */
#ifndef ARENA_BINDING_H
#define ARENA_BINDING_H

#define Py_LIMITED_API 0x030B0000 /* one build serves every Python from 3.11 */
#include "objects.h"

/* Later Pythons' headers take None for immortal, which in 3.11 it is not. */
#undef Py_RETURN_NONE
#define Py_RETURN_NONE return Py_NewRef(Py_None)

/* ISO C lets a function become a `void *` only by way of an integer. */
#define FUNCTION_SLOT(slot, function) {slot, (void *)(uintptr_t)function}

extern PyMethodDef SEARCH_FUNCTIONS[], PLANES_FUNCTIONS[];

/* The type, or NULL with an exception set. */
PyTypeObject *binding_add_type(PyObject *module, const char *name, size_t size, unsigned flags, PyType_Slot *slots);
bool binding_add_game(PyObject *module);
bool binding_add_batch(PyObject *module);
/* The last step of a deallocator. */
void binding_free(PyObject *self);
/* Fills `view`, for the caller to release, or raises if the array is not contiguous and of this size. */
bool binding_borrow(PyObject *array, Py_buffer *view, int flags, size_t items, size_t item_size);

#endif
