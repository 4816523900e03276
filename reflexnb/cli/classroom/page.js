// The teacher's live page. All text goes in by textContent, so a name is never read as HTML.

const find = selector => document.querySelector(selector);
const rows = new Map();

// The key follows # in the link. It is taken out of the address bar, which may be on a projector.
function teachersKey() {
  if (location.hash) {
    sessionStorage.setItem('key', location.hash.slice(1));
    history.replaceState(null, '', location.pathname);
  }
  return decodeURIComponent(sessionStorage.getItem('key') ?? '');
}

// Fetch the class and show it, after sending a change if there is one. Returns any error's text.
async function update(change) {
  try {
    const response = await fetch('teacher/class', {
      method: change ? 'POST' : 'GET',
      headers: { Authorization: `Bearer ${teachersKey()}` },
      body: change && JSON.stringify(change),
    });
    const answer = await response.json();
    if (!response.ok) return answer.error.message;
    show(answer);
    return '';
  } catch {
    return 'The server does not answer, so these figures may be old. Is `reflexnb serve` running?';
  }
}

// Text that has not changed is left alone, so that it can be selected and copied.
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function setChildren(parent, children) {
  const isSame = (child, at) => child.isEqualNode(parent.children[at] ?? null);
  if (children.length !== parent.children.length || !children.every(isSame)) {
    parent.replaceChildren(...children);
  }
}

function show({ model, totals, quota, students, notices }) {
  setText(find('#title'), `Your class on ${model}`);
  setText(find('#totals'), totals);
  const item = textContent => Object.assign(document.createElement('li'), { textContent });
  setChildren(find('#notices'), notices.map(item));
  setChildren(find('tbody'), students.map(student => row(student, quota)));
  find('table').hidden = false;
}

function row(student, quota) {
  if (!rows.has(student.id)) {
    rows.set(student.id, find('template').content.firstElementChild.cloneNode(true));
  }
  const element = rows.get(student.id);
  const [name, calls, spent, now] = element.children;
  const isAtQuota = quota !== null && student.calls >= quota;
  const blocked = !student.has_key ? 'Key withdrawn' : isAtQuota ? 'Quota used up' : '';
  setText(name, student.name);
  setText(calls, quota === null ? `${student.calls}` : `${student.calls} of ${quota}`);
  setText(spent, student.spent);
  setText(now, activity(student.places) || blocked);
  element.classList.toggle('blocked', Boolean(blocked));
  const button = element.querySelector('button');
  setText(button, student.has_key ? 'Withdraw' : 'New key');
  button.ariaLabel = `${button.textContent}: ${student.name}`;
  button.onclick = () => changeKey(student);
  return element;
}

function activity(places) {
  const [first, ...later] = places.filter(place => place > 0);
  const parts = [
    places.includes(0) && 'Being answered',
    first && `Number ${first} in the queue`,
    later.length && `${later.length} more waiting`,
  ];
  return parts.filter(Boolean).join(' · ');
}

async function changeKey({ id, name, has_key }) {
  if (has_key && !confirm(`Withdraw the key of ${name}? It will never work again.`)) return;
  const problem = await update({ id, has_key: !has_key });
  if (problem) alert(problem);
}

for (;;) {
  setText(find('#problem'), await update());
  await new Promise(resolve => setTimeout(resolve, 1000));
}
