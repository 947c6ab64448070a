/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The points of one leaf lie close together, so they walk the other tree as a group. That shares
 * the cost of the walk among them, and leaves an inner loop with no branch. */
#include "surface/tree.h"

#include <stdlib.h>

#include "core/arith.h"

enum {
    AXES = 3,
    LEAF_POINTS = 16,
};

typedef struct Box {
    double low[AXES], high[AXES];
} Box;

/* The first child of a node follows it in the array. */
struct VopsSurfaceNode {
    Box box;      /* the smallest around its points, in the units of the spacing */
    size_t place; /* of a leaf's first point, or of another node's second child */
    int count;    /* of a leaf's points; 0 for another node */
};

/* The voxels in which some points may lie, with both ends included. */
typedef struct Cell {
    int low[AXES], high[AXES];
} Cell;

VOPS_INLINE double least(double a, double b)
{
    return a < b ? a : b;
}

VOPS_INLINE double most(double a, double b)
{
    return a > b ? a : b;
}

/* Building. */

static Cell cell_around(const VopsSurfacePoint *points, size_t count)
{
    Cell cell = {{UINT16_MAX, UINT16_MAX, UINT16_MAX}, {0}};
    for (size_t i = 0; i < count; i++) {
        for (int axis = 0; axis < AXES; axis++) {
            cell.low[axis] = vops_min(cell.low[axis], points[i].at[axis]);
            cell.high[axis] = vops_max(cell.high[axis], points[i].at[axis]);
        }
    }
    return cell;
}

static int longest_axis(const Cell *cell, const double *spacing)
{
    int longest = 0;
    for (int axis = 1; axis < AXES; axis++)
        if ((cell->high[axis] - cell->low[axis]) * spacing[axis] >
            (cell->high[longest] - cell->low[longest]) * spacing[longest])
            longest = axis;
    return longest;
}

/* Moves the points that lie at or before the middle to the front, and counts them. */
static size_t partition(VopsSurfacePoint *points, size_t count, int axis, int middle)
{
    size_t before = 0;
    for (size_t i = 0; i < count; i++) {
        const bool is_before = points[i].at[axis] <= middle;
        const VopsSurfacePoint point = points[i];
        points[i] = points[before];
        points[before] = point;
        before += is_before;
    }
    return before;
}

static bool add_node(VopsSurfaceTree *tree)
{
    if (tree->node_count == tree->node_room) {
        const size_t room = 2 * tree->node_room + tree->count / (LEAF_POINTS / 4) + 1;
        VopsSurfaceNode *nodes = realloc(tree->nodes, room * sizeof *nodes);
        if (!nodes)
            return false;
        tree->nodes = nodes;
        tree->node_room = room;
    }
    tree->node_count++;
    return true;
}

static VopsSurfaceNode leaf_of(const VopsSurfaceTree *tree, size_t first, size_t count)
{
    const Cell cell = cell_around(tree->points + first, count);
    VopsSurfaceNode leaf = {.place = first, .count = (int)count};
    for (int axis = 0; axis < AXES; axis++) {
        leaf.box.low[axis] = cell.low[axis] * tree->spacing[axis];
        leaf.box.high[axis] = cell.high[axis] * tree->spacing[axis];
    }
    return leaf;
}

static VopsSurfaceNode parent_of(const VopsSurfaceNode *nodes, size_t first, size_t second)
{
    VopsSurfaceNode parent = {.place = second};
    for (int axis = 0; axis < AXES; axis++) {
        parent.box.low[axis] = least(nodes[first].box.low[axis], nodes[second].box.low[axis]);
        parent.box.high[axis] = most(nodes[first].box.high[axis], nodes[second].box.high[axis]);
    }
    return parent;
}

/* Each call halves a side of the cell, so the recursion is at most 48 calls deep. */
static bool build(VopsSurfaceTree *tree, size_t first, size_t count, Cell cell)
{
    const size_t index = tree->node_count;
    if (count <= LEAF_POINTS) {
        if (!add_node(tree))
            return false;
        tree->nodes[index] = leaf_of(tree, first, count);
        return true;
    }
    const int axis = longest_axis(&cell, tree->spacing);
    Cell near = cell, far = cell;
    near.high[axis] = (cell.low[axis] + cell.high[axis]) / 2;
    far.low[axis] = near.high[axis] + 1;
    const size_t before = partition(tree->points + first, count, axis, near.high[axis]);
    if (before == 0 || before == count)
        return build(tree, first, count, before ? near : far);
    if (!add_node(tree) || !build(tree, first, before, near))
        return false;
    const size_t second = tree->node_count;
    if (!build(tree, first + before, count - before, far))
        return false;
    tree->nodes[index] = parent_of(tree->nodes, index + 1, second);
    return true;
}

bool vops_surface_tree_build(VopsSurfaceTree *tree)
{
    return tree->count == 0 || build(tree, 0, tree->count, cell_around(tree->points, tree->count));
}

/* Searching. All distances are squared. */

typedef struct Group {
    double at[AXES][LEAF_POINTS];
    double best[LEAF_POINTS]; /* the least distance of each point so far */
    double worst, enough;     /* the greatest of those, and where the search may stop */
    int count;
    Box box;
} Group;

VOPS_INLINE double gap_between(const Box *a, const Box *b)
{
    double sum = 0;
    for (int axis = 0; axis < AXES; axis++) {
        const double gap = most(a->low[axis], b->low[axis]) - least(a->high[axis], b->high[axis]);
        const double apart = (gap + __builtin_fabs(gap)) / 2;
        sum += apart * apart;
    }
    return sum;
}

static void visit_leaf(Group *restrict group, const VopsSurfaceTree *tree,
                       const VopsSurfaceNode *leaf)
{
    /* An even count fills whole vectors. */
    const int count = (group->count + 1) & ~1;
    for (int j = 0; j < leaf->count; j++) {
        const uint16_t *at = tree->points[leaf->place + j].at;
        const double x = at[0] * tree->spacing[0], y = at[1] * tree->spacing[1];
        const double z = at[2] * tree->spacing[2];
        for (int i = 0; i < count; i++) {
            const double dx = group->at[0][i] - x, dy = group->at[1][i] - y;
            const double dz = group->at[2][i] - z;
            group->best[i] = least(dx * dx + dy * dy + dz * dz, group->best[i]);
        }
    }
    double worst = 0;
    for (int i = 0; i < group->count; i++)
        worst = most(worst, group->best[i]);
    group->worst = worst;
}

static void visit(Group *group, const VopsSurfaceTree *tree, size_t index, double gap)
{
    const VopsSurfaceNode *node = &tree->nodes[index];
    if (gap >= group->worst || group->worst <= group->enough)
        return;
    if (node->count > 0) {
        visit_leaf(group, tree, node);
        return;
    }
    const size_t children[] = {index + 1, node->place};
    const double gaps[] = {gap_between(&group->box, &tree->nodes[children[0]].box),
                           gap_between(&group->box, &tree->nodes[children[1]].box)};
    const int nearer = gaps[1] < gaps[0];
    visit(group, tree, children[nearer], gaps[nearer]);
    visit(group, tree, children[!nearer], gaps[!nearer]);
}

void vops_surface_tree_measure(const VopsSurfaceTree *from, const VopsSurfaceTree *to,
                               VopsSurfaceReach reach, double *squares)
{
    Group group = {.enough = reach.enough};
    for (size_t index = 0; index < from->node_count; index++) {
        const VopsSurfaceNode *leaf = &from->nodes[index];
        if (leaf->count == 0)
            continue;
        group.count = leaf->count;
        group.box = leaf->box;
        group.worst = reach.limit;
        for (int i = 0; i < leaf->count; i++) {
            for (int axis = 0; axis < AXES; axis++)
                group.at[axis][i] = from->points[leaf->place + i].at[axis] * from->spacing[axis];
            group.best[i] = reach.limit;
        }
        if (to->count > 0)
            visit(&group, to, 0, 0);
        for (int i = 0; i < leaf->count; i++)
            squares[leaf->place + i] = group.best[i];
    }
}
