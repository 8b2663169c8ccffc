/* The kernel as a Python class. _kernel.pyi says what each method does. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "assignment.h"
#include "branch.h"
#include "propagate.h"
#include "repair.h"
#include "sweep.h"

typedef struct {
  PyObject_HEAD
  Problem problem;
  Outcome loaded; /* UNDECIDED while there is a problem to search */
} Kernel;

static bool read_threshold(PyObject *table, const char *name, uint64_t *budget) {
  PyObject *value = PyObject_GetAttrString(table, name);
  if (value) *budget = PyLong_AsUnsignedLongLong(value);
  Py_XDECREF(value);
  return !PyErr_Occurred();
}

static PyObject *kernel_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
  PyObject *table;
  Thresholds thresholds;
#define AND_READ(name) &&read_threshold(table, #name, &thresholds.name)
  if (!(PyArg_ParseTuple(arguments, "O", &table) THRESHOLDS(AND_READ))) return NULL;
  thresholds.pivot_values = least(thresholds.pivot_values, 64 * MOST_DOMAIN_WORDS);
  Kernel *self = (Kernel *)type->tp_alloc(type, 0);
  if (!self) return NULL;
  self->problem = (Problem){.graph = graph_new(thresholds), .assignment.key_words = 2};
  self->loaded = STUCK;
  return (PyObject *)self;
}

static void kernel_free(Kernel *self) {
  problem_free(&self->problem);
  Py_TYPE(self)->tp_free(self);
}

static PyObject *kernel_add(Kernel *self, PyObject *arguments) {
  Node node = {0};
  int op;
  unsigned long long payload, low, high, zeros, ones;
  PyObject *cells;
  if (!PyArg_ParseTuple(arguments, "iIiiiKKKKKS", &op, &node.width, &node.args[0], &node.args[1], &node.args[2],
                        &payload, &low, &high, &zeros, &ones, &cells))
    return NULL;
  node.op = (Op)op;
  node.payload = payload;
  if (op != OTHER) {
    node.range = anything(node.width);
    meet(&node.range, (Range){low, high - low, zeros, ones}, node.width);
    node.cells = PyBytes_AS_STRING(cells);
    node.cell_count = (Word)PyBytes_GET_SIZE(cells) / (node.width <= 8 ? 1 : sizeof(Word));
  }
  self->loaded = STUCK; /* The nodes may move. */
  int number = graph_add(&self->problem.graph, node);
  return number == NONE ? PyErr_NoMemory() : PyLong_FromLong(number);
}

static PyObject *kernel_hint(Kernel *self, PyObject *arguments) {
  unsigned long long holder, index, value;
  if (!PyArg_ParseTuple(arguments, "KKK", &holder, &index, &value)) return NULL;
  hint(&self->problem.graph, (Key){{holder, index}}, value);
  Py_RETURN_NONE;
}

static PyObject *kernel_load(Kernel *self, PyObject *conjuncts) {
  if (!PyList_Check(conjuncts)) return PyErr_Format(PyExc_TypeError, "a list of nodes is needed");
  int count = (int)PyList_GET_SIZE(conjuncts), *numbers = PyMem_New(int, (size_t)count + 1);
  for (int at = 0; numbers && at < count; at++) numbers[at] = (int)PyLong_AsLong(PyList_GET_ITEM(conjuncts, at));
  bool fits = numbers && problem_load(&self->problem, numbers, count);
  PyMem_Free(numbers);
  self->loaded = !fits ? STUCK : assert_conjuncts(&self->problem) ? UNDECIDED : REFUTED;
  return PyLong_FromLong(fits ? self->problem.count : 0);
}

static Outcome propagate_and_try(Problem *p, uint64_t Py_UNUSED(budget)) {
  return !propagate(p) ? REFUTED : try_hints(p) == NONE ? SATISFIED : STUCK;
}

static PyObject *kernel_search(Kernel *self, PyObject *arguments) {
  static const struct {
    const char *name;
    Outcome (*run)(Problem *, uint64_t);
  } METHODS[] = {{"propagate", propagate_and_try}, {"repair", repair}, {"branch", branch}, {"sweep", sweep}};
  const char *name;
  unsigned long long budget;
  int *rivals = self->problem.rivals;
  rivals[0] = rivals[1] = NONE;
  if (!PyArg_ParseTuple(arguments, "sK|ii", &name, &budget, &rivals[0], &rivals[1])) return NULL;
  for (size_t at = 0; at < sizeof METHODS / sizeof *METHODS; at++)
    if (!strcmp(name, METHODS[at].name))
      return PyLong_FromLong(self->loaded == UNDECIDED ? METHODS[at].run(&self->problem, budget) : self->loaded);
  return PyErr_Format(PyExc_ValueError, "no method %s", name);
}

static PyObject *kernel_work(Kernel *self, PyObject *Py_UNUSED(nothing)) {
  return PyLong_FromUnsignedLongLong(self->problem.work);
}

static PyObject *kernel_bytes(Kernel *self, PyObject *Py_UNUSED(nothing)) {
  const Graph *graph = &self->problem.graph;
  return PyLong_FromSize_t(graph->count * sizeof(Node) + graph->map_bytes + table_bytes(&graph->hints));
}

static PyObject *kernel_is_partial(Kernel *self, PyObject *Py_UNUSED(nothing)) {
  return PyBool_FromLong(self->problem.is_partial);
}

static PyObject *kernel_model(Kernel *self, PyObject *Py_UNUSED(nothing)) {
  Problem *p = &self->problem;
  hint_assignment(p);
  PyObject *words = PyList_New(3 * (Py_ssize_t)p->assignment.count);
  for (size_t at = 0; words && at < 3 * p->assignment.count; at++) {
    PyObject *word = PyLong_FromUnsignedLongLong(p->assignment.entries[at]);
    if (word) PyList_SET_ITEM(words, (Py_ssize_t)at, word);
    else Py_CLEAR(words);
  }
  return words;
}

static PyObject *kernel_reason(Kernel *self, PyObject *Py_UNUSED(nothing)) {
  const Problem *p = &self->problem;
  PyObject *flags = PyBytes_FromStringAndSize(NULL, p->root_count);
  for (int at = 0; flags && at < p->root_count; at++)
    PyBytes_AS_STRING(flags)[at] = (p->reason.conjuncts & conjunct_bit(p, at)) != 0;
  return flags;
}

static PyMethodDef METHODS[] = {
    {"add", (PyCFunction)kernel_add, METH_VARARGS, NULL},
    {"hint", (PyCFunction)kernel_hint, METH_VARARGS, NULL},
    {"load", (PyCFunction)kernel_load, METH_O, NULL},
    {"search", (PyCFunction)kernel_search, METH_VARARGS, NULL},
    {"work", (PyCFunction)kernel_work, METH_NOARGS, NULL},
    {"bytes_held", (PyCFunction)kernel_bytes, METH_NOARGS, NULL},
    {"is_partial", (PyCFunction)kernel_is_partial, METH_NOARGS, NULL},
    {"model", (PyCFunction)kernel_model, METH_NOARGS, NULL},
    {"reason", (PyCFunction)kernel_reason, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyTypeObject KERNEL = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "memsight.engine._kernel.Kernel",
    .tp_basicsize = sizeof(Kernel),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = kernel_new,
    .tp_dealloc = (destructor)kernel_free,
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
