// Every page works without this script. It adds three things:
//   <button data-copy="…">      copies the element before it, and then says so;
//   <form data-confirm="…">     asks before it is sent;
//   <div id="…" data-live>      follows the same element of a fresh copy of the page
//                               (or of data-live's address), as does any data-live-too,
//                               except while a script has marked it data-in-use.
// Another site's frame may not write to the clipboard.
const showCopyButtons = () => document.querySelectorAll("[data-copy]").forEach(b => b.hidden = !navigator.clipboard || top !== self);
showCopyButtons();

addEventListener("click", async ({target}) => {
  if (!target.matches("[data-copy]")) return;
  await navigator.clipboard.writeText(target.previousElementSibling.textContent);
  target.textContent = target.dataset.copy;
});

addEventListener("submit", event => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

const live = document.querySelector("[data-live]");
if (live) {
  const regions = [...document.querySelectorAll("[data-live], [data-live-too]")];
  const shown = new Map(regions.map(region => [region, region.innerHTML]));
  // What someone is in the middle of typing is never replaced.
  const inUse = region => region.matches("[data-in-use]") || region.querySelector("details[open]") ||
    [...region.querySelectorAll("input, textarea")].some(f => f === document.activeElement || f.value !== f.defaultValue);

  const refresh = async () => {
    if (document.hidden) return;
    const answer = await fetch(live.dataset.live || location.href).catch(() => null);
    if (answer?.redirected) location.assign(answer.url);
    if (answer?.status === 404) clearInterval(polling);
    if (!answer?.ok) return;
    const fresh = new DOMParser().parseFromString((await answer.text()).replace(/<style>.*?<\/style>/gs, ""), "text/html");
    document.title = fresh.title;
    for (const region of regions) {
      const html = fresh.getElementById(region.id)?.innerHTML;
      if (html === undefined || html === shown.get(region) || inUse(region)) continue;
      shown.set(region, html);
      const focused = region.contains(document.activeElement) && document.activeElement.id;
      region.innerHTML = html;
      if (focused) document.getElementById(focused)?.focus({preventScroll: true});
    }
    showCopyButtons();
  };
  const polling = setInterval(refresh, 1000 * (live.dataset.seconds ?? 3));
  document.addEventListener("visibilitychange", refresh);
}
