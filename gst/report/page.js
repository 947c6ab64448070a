// A click on a column's title sorts the table by it. Cells with no number go last either way.
for (const th of document.querySelectorAll('th')) {
  th.onclick = () => {
    const body = th.closest('table').tBodies[0];
    const up = th.ariaSort !== 'ascending';
    for (const other of th.parentNode.cells) other.removeAttribute('aria-sort');
    th.setAttribute('aria-sort', up ? 'ascending' : 'descending');

    const text = row => row.cells[th.cellIndex].textContent;
    const order = (a, b) =>
      th.className === 'name' ? a.localeCompare(b, undefined, {numeric: true}) : a - b;
    const compare = (a, b) =>
      (text(a) === '-') - (text(b) === '-') || (up ? 1 : -1) * order(text(a), text(b));
    body.append(...[...body.rows].sort(compare));
  };
}
