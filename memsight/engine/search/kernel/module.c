/* The kernel as a Python class. ../_kernel.pyi says what each method does. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "branch.h"
#include "propagate.h"
#include "sweep.h"

typedef struct {
  PyObject_HEAD
  Graph graph;
  Problem problem;
  bool is_loaded;
  PyObject *tables; /* a list that keeps the nodes' cells alive */
} Kernel;

static void kernel_free(Kernel *self) {
  graph_free(&self->graph);
  problem_free(&self->problem);
  Py_XDECREF(self->tables);
  Py_TYPE(self)->tp_free(self);
}

static bool set_cells(Kernel *self, Node *node, PyObject *cells) {
  if (!PyBytes_GET_SIZE(cells)) return true;
  if (!self->tables) self->tables = PyList_New(0);
  if (!self->tables || PyList_Append(self->tables, cells)) return false;
  node->cells = PyBytes_AS_STRING(cells);
  node->cell_count = (Word)PyBytes_GET_SIZE(cells) / (node->width <= 8 ? 1 : sizeof(Word));
  return true;
}

static PyObject *kernel_add(Kernel *self, PyObject *arguments) {
  Node node = {0};
  int op, leaf;
  unsigned long long payload, low, high, zeros, ones;
  PyObject *cells;
  if (!PyArg_ParseTuple(arguments, "iIiiiiKKKKKS", &op, &node.width, &node.args[0], &node.args[1],
                        &node.args[2], &leaf, &payload, &low, &high, &zeros, &ones, &cells))
    return NULL;
  node.op = (Op)op;
  node.payload = payload;
  if (op != OTHER) {
    node.facts = anything(node.width);
    meet(&node.facts, (Facts){low, high - low, zeros, ones}, node.width);
    if (!set_cells(self, &node, cells)) return NULL;
  }
  self->is_loaded = false; /* The nodes may move. */
  int number = graph_add(&self->graph, node, leaf);
  return number == NONE ? PyErr_NoMemory() : PyLong_FromLong(number);
}

static PyObject *kernel_hint(Kernel *self, PyObject *arguments) {
  int node;
  unsigned long long value;
  if (!PyArg_ParseTuple(arguments, "iK", &node, &value)) return NULL;
  self->graph.nodes[node].hint = value;
  Py_RETURN_NONE;
}

static PyObject *conclude(const Kernel *self, Outcome outcome) {
  return PyLong_FromLong(outcome == SATISFIED && self->problem.is_partial ? UNDECIDED : outcome);
}

static PyObject *kernel_propagate(Kernel *self, PyObject *conjuncts) {
  if (!PyList_Check(conjuncts)) return PyErr_Format(PyExc_TypeError, "a list of nodes is needed");
  int count = (int)PyList_GET_SIZE(conjuncts), *numbers = PyMem_New(int, (size_t)count + 1);
  if (!numbers) return PyErr_NoMemory();
  for (int at = 0; at < count; at++) numbers[at] = (int)PyLong_AsLong(PyList_GET_ITEM(conjuncts, at));
  self->is_loaded = problem_load(&self->problem, &self->graph, numbers, count);
  PyMem_Free(numbers);
  if (!self->is_loaded) return conclude(self, UNDECIDED);
  if (!propagate_conjuncts(&self->problem)) return conclude(self, REFUTED);
  return conclude(self, problem_try(&self->problem) == NONE ? SATISFIED : UNDECIDED);
}

static PyObject *search(Kernel *self, PyObject *budget, Outcome (*method)(Problem *, uint64_t)) {
  uint64_t work = PyLong_AsUnsignedLongLong(budget);
  if (PyErr_Occurred()) return NULL;
  return conclude(self, self->is_loaded ? method(&self->problem, work) : UNDECIDED);
}

static PyObject *kernel_branch(Kernel *self, PyObject *budget) { return search(self, budget, branch); }

static PyObject *kernel_sweep(Kernel *self, PyObject *budget) { return search(self, budget, sweep); }

static PyObject *kernel_weight(Kernel *self, PyObject *Py_UNUSED(nothing)) {
  return PyLong_FromUnsignedLongLong(self->is_loaded ? problem_weight(&self->problem) : 0);
}

static PyObject *kernel_work(Kernel *self, PyObject *Py_UNUSED(nothing)) {
  return PyLong_FromUnsignedLongLong(self->problem.work);
}

static PyObject *kernel_model(Kernel *self, PyObject *Py_UNUSED(nothing)) {
  const Problem *p = &self->problem;
  PyObject *entries = PyList_New(p->entry_count);
  for (int at = 0; entries && at < p->entry_count; at++) {
    const Entry *entry = &p->entries[at];
    Py_ssize_t holder = (entry->array ? entry->array : entry->reader) - self->graph.nodes;
    PyObject *item =
        Py_BuildValue("nKK", holder, (unsigned long long)entry->index, (unsigned long long)entry->value);
    if (item) PyList_SET_ITEM(entries, at, item);
    else Py_CLEAR(entries);
  }
  return entries;
}

static PyMethodDef METHODS[] = {
    {"add", (PyCFunction)kernel_add, METH_VARARGS, NULL},
    {"hint", (PyCFunction)kernel_hint, METH_VARARGS, NULL},
    {"propagate", (PyCFunction)kernel_propagate, METH_O, NULL},
    {"branch", (PyCFunction)kernel_branch, METH_O, NULL},
    {"sweep", (PyCFunction)kernel_sweep, METH_O, NULL},
    {"weight", (PyCFunction)kernel_weight, METH_NOARGS, NULL},
    {"work", (PyCFunction)kernel_work, METH_NOARGS, NULL},
    {"model", (PyCFunction)kernel_model, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyTypeObject KERNEL = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "memsight.engine.search._kernel.Kernel",
    .tp_basicsize = sizeof(Kernel),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = PyType_GenericNew,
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
