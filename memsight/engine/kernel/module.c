/* kernel.h as a Python class. _kernel.pyi says what each method does. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "kernel.h"

typedef struct {
  PyObject_HEAD
  Kernel *kernel;
  int conjunct_count;
} Self;

static uint64_t read_threshold(const char *name, void *thresholds) {
  PyObject *value = PyErr_Occurred() ? NULL : PyObject_GetAttrString(thresholds, name);
  uint64_t number = value ? PyLong_AsUnsignedLongLong(value) : 0;
  Py_XDECREF(value);
  return number;
}

static PyObject *new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
  PyObject *thresholds;
  Self *self = PyArg_ParseTuple(arguments, "O", &thresholds) ? (Self *)type->tp_alloc(type, 0) : NULL;
  if (self && !(self->kernel = kernel_new(read_threshold, thresholds))) PyErr_NoMemory();
  if (PyErr_Occurred()) Py_CLEAR(self);
  return (PyObject *)self;
}

static void dealloc(Self *self) {
  kernel_free(self->kernel);
  Py_TYPE(self)->tp_free(self);
}

static PyObject *add(Self *self, PyObject *arguments) {
  int op, a, b, c;
  unsigned width;
  unsigned long long payload, low, high, zeros, ones;
  PyObject *cells;
  if (!PyArg_ParseTuple(arguments, "iIiiiKKKKKS", &op, &width, &a, &b, &c, &payload, &low, &high, &zeros, &ones, &cells))
    return NULL;
  int number = kernel_add(self->kernel, (KernelTerm){(KernelOperator)op, width, {a, b, c}, payload, low, high, zeros, ones,
                                                     PyBytes_AS_STRING(cells), (size_t)PyBytes_GET_SIZE(cells)});
  return number < 0 ? PyErr_NoMemory() : PyLong_FromLong(number);
}

static PyObject *hint(Self *self, PyObject *arguments) {
  unsigned long long holder, index, value;
  if (!PyArg_ParseTuple(arguments, "KKK", &holder, &index, &value)) return NULL;
  kernel_hint(self->kernel, (KernelInput){holder, index, value});
  Py_RETURN_NONE;
}

static PyObject *forget_hints(Self *self, PyObject *Py_UNUSED(nothing)) {
  kernel_forget_hints(self->kernel);
  Py_RETURN_NONE;
}

static PyObject *load(Self *self, PyObject *conjuncts) {
  if (!PyList_Check(conjuncts)) return PyErr_Format(PyExc_TypeError, "a list of nodes is needed");
  int count = (int)PyList_GET_SIZE(conjuncts), *numbers = PyMem_New(int, (size_t)count + 1);
  if (!numbers) return PyErr_NoMemory();
  for (int at = 0; at < count; at++) numbers[at] = (int)PyLong_AsLong(PyList_GET_ITEM(conjuncts, at));
  int gates = kernel_load(self->kernel, numbers, self->conjunct_count = count);
  PyMem_Free(numbers);
  return PyLong_FromLong(gates);
}

static PyObject *search(Self *self, PyObject *arguments) {
  const char *method;
  unsigned long long budget;
  int rival = -1, other_rival = -1;
  if (!PyArg_ParseTuple(arguments, "sK|ii", &method, &budget, &rival, &other_rival)) return NULL;
  return PyLong_FromLong(kernel_search(self->kernel, method, budget, rival, other_rival));
}

static PyObject *work(Self *self, PyObject *Py_UNUSED(nothing)) {
  return PyLong_FromUnsignedLongLong(kernel_work(self->kernel));
}

static PyObject *bytes_held(Self *self, PyObject *Py_UNUSED(nothing)) {
  return PyLong_FromSize_t(kernel_bytes(self->kernel));
}

static PyObject *is_partial(Self *self, PyObject *Py_UNUSED(nothing)) {
  return PyBool_FromLong(kernel_is_partial(self->kernel));
}

static PyObject *model(Self *self, PyObject *Py_UNUSED(nothing)) {
  size_t count;
  const uint64_t *inputs = (const uint64_t *)kernel_model(self->kernel, &count);
  PyObject *words = PyList_New(3 * (Py_ssize_t)count);
  for (size_t at = 0; words && at < 3 * count; at++) {
    PyObject *word = PyLong_FromUnsignedLongLong(inputs[at]);
    if (word) PyList_SET_ITEM(words, (Py_ssize_t)at, word);
    else Py_CLEAR(words);
  }
  return words;
}

static PyObject *reason(Self *self, PyObject *Py_UNUSED(nothing)) {
  PyObject *flags = PyBytes_FromStringAndSize(NULL, self->conjunct_count);
  for (int at = 0; flags && at < self->conjunct_count; at++) PyBytes_AS_STRING(flags)[at] = kernel_blames(self->kernel, at);
  return flags;
}

#define METHOD(name, kind) {#name, (PyCFunction)name, kind, NULL}
static PyMethodDef METHODS[] = {
    METHOD(add, METH_VARARGS),       METHOD(hint, METH_VARARGS), METHOD(load, METH_O),
    METHOD(search, METH_VARARGS),    METHOD(work, METH_NOARGS),  METHOD(bytes_held, METH_NOARGS),
    METHOD(is_partial, METH_NOARGS), METHOD(model, METH_NOARGS), METHOD(reason, METH_NOARGS),
    METHOD(forget_hints, METH_NOARGS), {NULL, NULL, 0, NULL},
};

static PyTypeObject KERNEL = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "memsight.engine._kernel.Kernel",
    .tp_basicsize = sizeof(Self),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = new,
    .tp_dealloc = (destructor)dealloc,
    .tp_methods = METHODS,
};

static PyModuleDef MODULE = {PyModuleDef_HEAD_INIT, .m_name = "_kernel", .m_size = -1};

#define AS_NAME(name) #name " "

PyMODINIT_FUNC PyInit__kernel(void) {
  PyObject *module = PyModule_Create(&MODULE);
  if (module && (PyModule_AddType(module, &KERNEL) ||
                 PyModule_AddStringConstant(module, "OPERATORS", OPERATORS(AS_NAME))))
    Py_CLEAR(module);
  return module;
}
