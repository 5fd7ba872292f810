/* The warm path of a call. shortcuts.py builds what it follows, and defines OBJECT_HEAD.
 *
 * It uses only CPython's stable ABI and the leading fields of NumPy's structs, which it declares
 * itself, so that users need no headers but the C library's. */
#include <stddef.h>
#include <stdint.h>

typedef struct Object Object;
typedef Object *Function(Object *self, Object *const *arguments, ptrdiff_t count);
typedef struct { const char *name; Function *function; int flags; const char *doc; } Method;
enum { METH_FASTCALL = 0x80 };

extern Object *PyExc_Exception;
extern char PyLong_Type, PyTuple_Type, PyUnicode_Type;
Object *Py_BuildValue(const char *, ...);
void Py_DecRef(Object *), Py_IncRef(Object *);
char *PyBytes_AsString(Object *);
Object *PyBytes_FromStringAndSize(const char *, ptrdiff_t);
Object *PyCFunction_NewEx(Method *, Object *, Object *);
Object *PyDict_GetItem(Object *, Object *);
void PyErr_Clear(void);
int PyErr_ExceptionMatches(Object *);
Object *PyErr_Occurred(void);
void *PyEval_SaveThread(void), PyEval_RestoreThread(void *);
long long PyLong_AsLongLong(Object *);
Object *PyObject_CallFunction(Object *, const char *, ...);
Object *PyObject_CallFunctionObjArgs(Object *, ...), *PyObject_CallNoArgs(Object *);
Object *PyObject_GetAttr(Object *, Object *);
int PyObject_IsTrue(Object *);
Object *PyTuple_GetItem(Object *, ptrdiff_t), *PyTuple_New(ptrdiff_t);
int PyTuple_SetItem(Object *, ptrdiff_t, Object *);
ptrdiff_t PyTuple_Size(Object *);
int PyType_IsSubtype(void *, void *);

struct Object { char counts[OBJECT_HEAD - sizeof(void *)]; void *type; };
typedef struct { Object head; Object *scalar_type; char kind, code, byte_order; } DType;
typedef struct {
  Object head;
  char *data;
  int rank;
  intptr_t *shape, *strides;
  Object *base;
  DType *dtype;
  int flags;
} Array;

/* The items of the tuple that both functions have as `self`, of a shortcut, and of probes. */
enum { ARRAY_TYPE, PROBES, SHORTCUTS, DECLINED };
enum { TABLE, FIXED, NUMBERS, ALLOCATORS, WILL_WRITE, FAIL, FINISH, IS_SOLE };
enum { MODE, ADDRESS };

typedef struct { int64_t first, second, least, beyond; } Distance;
typedef struct { int64_t enter, count; Distance overlapping[]; } Table;
typedef int Enter(const void *fixed, char *const *addresses, int64_t *fault);

/* A call with more than these takes no shortcut. */
enum { MOST_FACTS = 384, MOST_TENSORS = 64 };
typedef struct {
  ptrdiff_t count;
  Object *mode; /* The probe of a mode that is among the facts already. */
  int64_t facts[MOST_FACTS];
  char *addresses[MOST_TENSORS];
} Signature;

static void add(Signature *signature, int64_t fact) {
  if (signature->count < MOST_FACTS) signature->facts[signature->count] = fact;
  signature->count++;
}

/* An integer, a tuple of integers, or an object that lives for ever, such as True. */
static void add_object(Signature *signature, Object *fact) {
  if (fact->type == &PyLong_Type) {
    add(signature, PyLong_AsLongLong(fact));
  } else if (PyType_IsSubtype(fact->type, &PyTuple_Type)) {
    const ptrdiff_t length = PyTuple_Size(fact);
    add(signature, length);
    for (ptrdiff_t n = 0; n < length; n++) add_object(signature, PyTuple_GetItem(fact, n));
  } else {
    add(signature, (intptr_t)fact);
  }
}

static char *add_array(Signature *signature, const Array *array) {
  add(signature, (intptr_t)array->dtype->scalar_type);
  add(signature, (uint64_t)array->flags << 32 | array->rank << 8 | array->dtype->byte_order);
  for (int axis = 0; axis < array->rank; axis++) {
    add(signature, array->shape[axis]);
    add(signature, array->strides[axis]);
  }
  return array->data;
}

/* A number has no probes, and no address. */
static char *add_probed(Signature *signature, Object *value, Object *probes) {
  intptr_t address = 0;
  for (ptrdiff_t n = 0, count = PyTuple_Size(probes); n < count; n++) {
    Object *probe = PyTuple_GetItem(probes, n), *fact;
    if (n == MODE) {
      if (probe == signature->mode) continue;
      fact = PyObject_CallNoArgs(signature->mode = probe);
    } else if (probe->type == &PyUnicode_Type) {
      fact = PyObject_GetAttr(value, probe);
    } else {
      fact = PyObject_CallFunctionObjArgs(probe, value, NULL);
    }
    if (!fact) break;
    if (n == ADDRESS) address = PyLong_AsLongLong(fact);
    else add_object(signature, fact);
    Py_DecRef(fact);
  }
  add(signature, address ? address % 8 : -1);
  return (char *)address;
}

/* The arguments are the values, then whatever else a call depends on. NULL if there is no key. */
static Object *key_of(Signature *signature, Object *self, Object *const *arguments,
                      ptrdiff_t count) {
  const ptrdiff_t values = PyTuple_Size(arguments[0]);
  if (values > MOST_TENSORS) return NULL;
  signature->count = 0;
  signature->mode = NULL;
  for (ptrdiff_t n = 1; n < count; n++) add_object(signature, arguments[n]);
  for (ptrdiff_t n = 0; n < values; n++) {
    Object *value = PyTuple_GetItem(arguments[0], n), *probes;
    add(signature, (intptr_t)value->type);
    if (value->type == PyTuple_GetItem(self, ARRAY_TYPE)) {
      signature->addresses[n] = add_array(signature, (Array *)value);
    } else if ((probes = PyDict_GetItem(PyTuple_GetItem(self, PROBES), value->type))) {
      signature->addresses[n] = add_probed(signature, value, probes);
      if (PyErr_Occurred()) return NULL;
    } else {
      return NULL;
    }
  }
  if (signature->count > MOST_FACTS) return NULL;
  return PyBytes_FromStringAndSize((char *)signature->facts, signature->count * 8);
}

/* Nothing has run yet, so the checked path can meet the same error, and explain it. */
static Object *decline(Object *self) {
  if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) return NULL;
  PyErr_Clear();
  Py_IncRef(PyTuple_GetItem(self, DECLINED));
  return PyTuple_GetItem(self, DECLINED);
}

static int has_overlap(const Table *table, char *const *addresses) {
  for (const Distance *at = table->overlapping; at < table->overlapping + table->count; at++) {
    const int64_t distance = (intptr_t)addresses[at->first] - (intptr_t)addresses[at->second];
    if (at->least <= distance && distance < at->beyond) return 1;
  }
  return 0;
}

/* A tuple of the new outputs, and after them an array for each number. */
static Object *new_arrays(Object *shortcut, Object *values, char **addresses) {
  Object *allocators = PyTuple_GetItem(shortcut, ALLOCATORS);
  Object *numbers = PyTuple_GetItem(shortcut, NUMBERS);
  const ptrdiff_t outputs = PyTuple_Size(allocators), count = outputs + PyTuple_Size(numbers);
  ptrdiff_t place = PyTuple_Size(values);
  Object *arrays = place + outputs <= MOST_TENSORS ? PyTuple_New(count) : NULL;
  for (ptrdiff_t n = 0; arrays && n < count; n++, place++) {
    Object *array;
    if (n < outputs) {
      array = PyObject_CallNoArgs(PyTuple_GetItem(allocators, n));
    } else {
      Object *number = PyTuple_GetItem(numbers, n - outputs), *take = PyTuple_GetItem(number, 1);
      place = PyLong_AsLongLong(PyTuple_GetItem(number, 0));
      array = PyObject_CallFunctionObjArgs(take, PyTuple_GetItem(values, place), NULL);
    }
    if (!array) return Py_DecRef(arrays), NULL;
    addresses[place] = ((Array *)array)->data;
    PyTuple_SetItem(arrays, n, array);
  }
  return arrays;
}

static Object *finish(Object *shortcut, Object *values, Object *arrays) {
  Object *function = PyTuple_GetItem(shortcut, FINISH);
  return PyObject_IsTrue(PyTuple_GetItem(shortcut, IS_SOLE))
             ? PyObject_CallFunctionObjArgs(function, PyTuple_GetItem(arrays, 0), NULL)
             : PyObject_CallFunctionObjArgs(function, values, arrays, NULL);
}

static Object *launch(Object *self, Object *shortcut, Object *values, char **addresses) {
  const Table *table = (Table *)PyBytes_AsString(PyTuple_GetItem(shortcut, TABLE));
  const char *fixed = PyBytes_AsString(PyTuple_GetItem(shortcut, FIXED));
  Object *arrays = has_overlap(table, addresses) ? NULL : new_arrays(shortcut, values, addresses);
  if (!arrays) return decline(self);
  Object *will_write = PyTuple_GetItem(shortcut, WILL_WRITE);
  if (PyObject_IsTrue(will_write)) {
    Object *done = PyObject_CallFunctionObjArgs(will_write, values, NULL);
    if (!done) return Py_DecRef(arrays), NULL;
    Py_DecRef(done);
  }
  int64_t fault[3] = {0};
  void *thread = PyEval_SaveThread();
  const int site = ((Enter *)table->enter)(fixed, addresses, fault);
  PyEval_RestoreThread(thread);
  const long long index = fault[1], extent = fault[2];
  Object *result =
      site ? PyObject_CallFunction(PyTuple_GetItem(shortcut, FAIL), "iLL", site, index, extent)
           : finish(shortcut, values, arrays);
  Py_DecRef(arrays);
  return result;
}

static Object *follow(Object *self, Object *const *arguments, ptrdiff_t count) {
  Signature signature;
  Object *key = key_of(&signature, self, arguments, count);
  Object *shortcut = key ? PyDict_GetItem(PyTuple_GetItem(self, SHORTCUTS), key) : NULL;
  Py_DecRef(key);
  if (!shortcut) return decline(self);
  Py_IncRef(shortcut); /* Another thread may drop it while the kernel runs. */
  Object *result = launch(self, shortcut, arguments[0], signature.addresses);
  Py_DecRef(shortcut);
  return result;
}

static Object *describe(Object *self, Object *const *arguments, ptrdiff_t count) {
  Signature signature;
  Object *key = key_of(&signature, self, arguments, count);
  if (!key) return decline(self);
  const ptrdiff_t bytes = PyTuple_Size(arguments[0]) * sizeof(char *);
  return Py_BuildValue("NN", key, PyBytes_FromStringAndSize((char *)signature.addresses, bytes));
}

Object *kopt_functions(Object *self) {
  static Method methods[] = {{"follow", follow, METH_FASTCALL, NULL},
                             {"describe", describe, METH_FASTCALL, NULL}};
  return Py_BuildValue("NN", PyCFunction_NewEx(&methods[0], self, NULL),
                       PyCFunction_NewEx(&methods[1], self, NULL));
}
