// The calendar works without this script. It adds booking at a clicked time, moving by
// dragging or with the arrow keys, and marking a line of the list without leaving the page.
// Both regions are replaced when they are refreshed, so every listener is on the region itself.
const list = document.getElementById("next"), calendar = document.getElementById("calendar");
const dialog = document.getElementById("confirm");

const parse = async answer => new DOMParser().parseFromString((await answer.text()).replace(/<style>.*?<\/style>/gs, ""), "text/html");

const unreached = "The desk could not be reached. Check your connection, and try again.";
const problemNote = text => Object.assign(document.createElement("p"), {className: "note bad", role: "alert", textContent: text});
const ask = (address, options) => fetch(address, {...options, signal: AbortSignal.timeout(15000)})
  .then(async answer => ({answer, page: await parse(answer)})).catch(() => ({}));

// By the id of their line: the marks that are on their way, and notes on those that were not saved.
const busy = new Set(), unsaved = new Map();
function showStates() {
  list.toggleAttribute("data-in-use", busy.size > 0);
  for (const line of list.querySelectorAll(".visit[id]")) line.ariaBusy = busy.has(line.id) ? "true" : null;
  for (const [id, note] of unsaved) {
    if (!note.isConnected) (document.getElementById(id) ?? list.parentElement).append(note);
  }
}
new MutationObserver(showStates).observe(list, {childList: true});

function showList(fresh) {
  const focused = list.contains(document.activeElement) && document.activeElement.id;
  list.innerHTML = fresh.innerHTML;
  if (focused) document.getElementById(focused)?.focus({preventScroll: true});
}

async function sendMark(id, body) {
  const {answer, page} = await ask(location.href, {method: "POST", body});
  const fresh = page?.getElementById("next");
  if (fresh) showList(fresh);
  if (fresh && answer.ok) return;
  // The session has ended.
  if (answer?.redirected && answer.ok) return location.assign(answer.url);
  const note = problemNote("Not saved. " + (page?.querySelector("main [role=alert]")?.textContent ?? unreached));
  unsaved.set(id, note);
  showStates();
  note.closest("details")?.toggleAttribute("open", true);
  note.scrollIntoView({block: "nearest"});
}

// Marks are sent one after another, so that the last list to come has them all.
let queue = Promise.resolve();
list.addEventListener("submit", async event => {
  const form = event.target;
  if (!form.matches("[data-in-place]")) return;
  event.preventDefault();
  const {id} = form.closest(".visit"), body = new URLSearchParams(new FormData(form, event.submitter));
  // A double tap must not press the Undo that takes the button's place.
  if (busy.has(id)) return;
  const doubleTap = new Promise(resolve => setTimeout(resolve, 400));
  busy.add(id);
  unsaved.get(id)?.remove();
  unsaved.delete(id);
  showStates();
  queue = queue.then(() => sendMark(id, body));
  await Promise.all([queue, doubleTap]);
  busy.delete(id);
  showStates();
});
// Leaving would lose the marks that wait for their turn.
addEventListener("beforeunload", event => busy.size > 1 && event.preventDefault());

// Times are minutes on the wall clock. A place is a track with a start and an end.
const step = 15, minutesInDay = 24 * 60;
const grid = () => calendar.querySelector(".grid");
const tracks = () => [...calendar.querySelectorAll(".track")];
const first = () => Number(grid().dataset.from), last = () => Number(grid().dataset.to);
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
const twoDigits = number => String(number).padStart(2, "0");
const typed = minutes => twoDigits(Math.floor(minutes / 60)) + ":" + twoDigits(minutes % 60);
const shown = minutes => {
  if (!grid().hasAttribute("data-twelve")) return typed(minutes);
  const hour = Math.floor(minutes / 60) % 24;
  return (hour % 12 || 12) + ":" + twoDigits(minutes % 60) + (hour < 12 ? " AM" : " PM");
};

function minuteAt(track, y) {
  const box = track.getBoundingClientRect();
  return first() + (y - box.top) / box.height * (last() - first());
}

const ghost = Object.assign(document.createElement("div"), {className: "ghost", ariaHidden: "true"});
function draw({track, start, end}, words) {
  for (const [name, value] of Object.entries({sh: 0, sm: start, eh: 0, em: end})) ghost.style.setProperty("--" + name, value);
  ghost.textContent = words;
  if (ghost.parentNode !== track) track.append(ghost);
}

// held is the entry or the "Book" link that is being moved, where it was, and where it is now.
let held;
function hold(element, was) {
  held = {element, was, now: {...was}};
  element.classList.add("lifted");
  calendar.toggleAttribute("data-in-use", true);
}

function letGo() {
  held?.element.classList.remove("lifted");
  held = undefined;
  ghost.remove();
  calendar.classList.remove("dragging");
  calendar.removeAttribute("data-in-use");
}

const placeOf = entry => ({track: entry.parentElement, start: Number(entry.dataset.start), end: Number(entry.dataset.end)});
const range = ({start, end}) => shown(start) + "–" + shown(end);

function startAt(start) {
  const length = held.now.end - held.now.start;
  held.now.start = clamp(start, first(), Math.min(last() - step, minutesInDay - length));
  held.now.end = held.now.start + length;
}

const endAt = end => held.now.end = clamp(end, held.now.start + step, minutesInDay);

function book({track, start}) {
  const link = track.querySelector(".book");
  if (link) location.assign(link.href + "&time=" + typed(start));
}

const notMoved = problemNote("Not moved. " + unreached);
async function confirmMove() {
  const {element, was, now} = held, here = new URLSearchParams(location.search);
  const sameStart = now.start === was.start && now.track.dataset.date === was.track.dataset.date;
  const sameLength = now.end - now.start === was.end - was.start;
  if (sameStart && sameLength && now.track === was.track) return letGo();
  const query = new URLSearchParams({
    date: now.track.dataset.date, resource: now.track.dataset.resource, from: was.track.dataset.resource,
    view: here.get("view") ?? "", only: here.get("resource") ?? "",
  });
  if (!sameStart) query.set("time", typed(now.start));
  if (!sameLength) query.set("end", typed(now.end % minutesInDay));
  const address = element.dataset.drop + "?" + query;
  held.asking = true;
  notMoved.remove();
  calendar.setAttribute("aria-busy", "true");
  const {answer, page} = await ask(address);
  const form = answer?.ok && !element.hasAttribute("data-leaves") && page.getElementById("drop");
  calendar.removeAttribute("aria-busy");
  if (!form) {
    letGo();
    return answer ? location.assign(address) : calendar.before(notMoved);
  }
  dialog.replaceChildren(form);
  dialog.showModal();
  form.querySelector("button, [data-close]").focus();
}

const isEmpty = target => target.matches(".track, .closed") && target.closest(".track").querySelector(".book");
const freeAt = ({target, clientY}) => {
  const track = target.closest(".track"), start = Math.floor(minuteAt(track, clientY) / step) * step;
  return {track, start, end: start + step};
};

// pressed is where a mouse went down on an entry. It becomes a drag once the mouse has moved a little.
let pressed, dragged;
function press(event) {
  const entry = event.target.closest("[data-drop]");
  dragged = false;
  // A finger scrolls.
  if (!entry || event.button !== 0 || event.pointerType === "touch" || held?.asking) return;
  const stretches = entry.hasAttribute("data-stretches") && entry.getBoundingClientRect().bottom - event.clientY <= 6;
  pressed = {entry, stretches, x: event.clientX, y: event.clientY, minute: minuteAt(entry.parentElement, event.clientY)};
  calendar.toggleAttribute("data-in-use", true);
}

function drag(event) {
  if (!dragged) {
    if (Math.hypot(event.clientX - pressed.x, event.clientY - pressed.y) < 5) return;
    letGo();
    hold(pressed.entry, placeOf(pressed.entry));
    calendar.classList.add("dragging");
    dragged = true;
  }
  const view = calendar.getBoundingClientRect(), edge = 40;
  const beyond = (at, least, most) => (at - clamp(at, least, most)) / 3;
  calendar.scrollBy(beyond(event.clientX, view.left + edge, view.right - edge), beyond(event.clientY, view.top + edge, view.bottom - edge));
  const moved = minuteAt(held.was.track, event.clientY) - pressed.minute;
  // A booking that is off the grid keeps its time when it is only dragged sideways.
  const snapped = minute => Math.abs(moved) < step / 2 ? minute : Math.round((minute + moved) / step) * step;
  if (pressed.stretches) {
    endAt(snapped(held.was.end));
  } else {
    held.now.track = tracks().find(track => event.clientX < track.getBoundingClientRect().right) ?? tracks().at(-1);
    startAt(snapped(held.was.start));
  }
  draw(held.now, range(held.now));
}

function point(event) {
  if (pressed) return drag(event);
  if (held) return;
  if (!isEmpty(event.target)) return ghost.remove();
  const place = freeAt(event);
  draw(place, "Book " + shown(place.start));
}

function release() {
  if (!pressed) return;
  pressed = undefined;
  if (dragged) confirmMove();
  else letGo();
}

// firstOffered is now on today's grid, and otherwise its first hour.
function firstOffered(track) {
  const line = track.querySelector(".now");
  const minute = line ? Math.ceil(minuteAt(track, line.getBoundingClientRect().top) / step) * step : first();
  return clamp(minute, first(), last() - step);
}

const arrows = {ArrowUp: [0, -1], ArrowDown: [0, 1], ArrowLeft: [-1, 0], ArrowRight: [1, 0]};
function key(event) {
  const {target} = event, books = target.matches(".book");
  if (held?.asking || !books && !target.matches("[data-drop]") || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "Enter" && held) {
    event.preventDefault();
    return books ? book(held.now) : confirmMove();
  }
  if (!arrows[event.key]) return;
  event.preventDefault();
  const [across, down] = arrows[event.key], all = tracks();
  if (!held && books) {
    const start = firstOffered(target.parentElement);
    hold(target, {track: target.parentElement, start, end: start + step});
  } else {
    if (!held) hold(target, placeOf(target));
    const next = minute => down > 0 ? (Math.floor(minute / step) + 1) * step : (Math.ceil(minute / step) - 1) * step;
    held.now.track = all[all.indexOf(held.now.track) + across] ?? held.now.track;
    if (down && !event.shiftKey) startAt(next(held.now.start));
    else if (down && target.hasAttribute("data-stretches")) endAt(next(held.now.end));
  }
  draw(held.now, books ? "Book " + shown(held.now.start) : range(held.now));
  ghost.scrollIntoView({block: "nearest", inline: "nearest"});
  document.getElementById("spoken").textContent = ghost.textContent + ", " + held.now.track.dataset.title;
}

if (dialog) {
  calendar.addEventListener("pointerdown", press);
  calendar.addEventListener("keydown", key);
  calendar.addEventListener("focusout", () => held && !held.asking && !pressed && letGo());
  calendar.addEventListener("click", event => {
    if (dragged && event.detail > 0) event.preventDefault();
    else if (isEmpty(event.target)) book(freeAt(event));
  });
  addEventListener("pointermove", event => event.target instanceof Element && point(event));
  addEventListener("pointerup", release);
  const stop = () => {
    if (held?.asking) return;
    pressed = undefined;
    letGo();
  };
  addEventListener("pointercancel", stop);
  addEventListener("keydown", event => event.key === "Escape" && stop());
  dialog.addEventListener("close", letGo);
  dialog.addEventListener("click", event => {
    if (!event.target.matches("[data-close]")) return;
    event.preventDefault();
    dialog.close();
  });
  // Back would otherwise bring the question that has been answered.
  addEventListener("pageshow", ({persisted}) => persisted && dialog.close());

  // The grid opens an hour before the booking that was just moved, or else before now.
  const moved = new URLSearchParams(location.search).get("marked");
  const mark = moved && calendar.querySelector(`[id^="${CSS.escape(moved)}"]`) || calendar.querySelector(".now");
  if (mark) {
    const hour = mark.parentElement.offsetHeight * 60 / (last() - first());
    calendar.scrollTop = (Math.floor(mark.offsetTop / hour) - 1) * hour;
  }
  if (mark?.id) mark.focus({preventScroll: true});
}
