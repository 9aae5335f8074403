// The link's fragment has its secret. It goes on in the fragment of a key app's address, so no request has it.
const no = document.getElementById("no");
if (no) no.action += location.hash;

const ways = document.getElementById("ways");
if (ways && !location.hash.includes(".")) {
  document.getElementById("cut").hidden = false;
} else if (ways) {
  const link = location.origin + location.pathname.replace(/\/no$/, "") + location.hash;
  const fragment = "#" + encodeURIComponent(link);
  ways.hidden = false;
  ways.querySelector(".copyable code").textContent = link;
  const here = document.getElementById("here");
  if (here) here.href += fragment;

  const form = document.getElementById("elsewhere"), field = form.elements.address;
  field.addEventListener("input", () => field.setCustomValidity(""));
  form.addEventListener("submit", event => {
    event.preventDefault();
    const typed = field.value.trim();
    try {
      const {origin} = new URL(/^https?:\/\//i.test(typed) ? typed : (/^localhost\b/i.test(typed) ? "http://" : "https://") + typed);
      location.assign(origin + ways.dataset.path + fragment);
    } catch {
      field.setCustomValidity("That is not a web address.");
      field.reportValidity();
    }
  });
}
