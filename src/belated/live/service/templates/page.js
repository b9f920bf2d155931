// Replaces only the parts marked data-live, so forms, focus and the scroll position stay.
const seconds = Number(document.body.dataset.refresh);
const state = document.getElementById("state");
const parts = (page) => [...page.querySelectorAll("[data-live]")];
const names = (page) => parts(page).map((part) => part.dataset.live).join("\n");

function swap(old, fresh) {
  const selection = getSelection();
  if (old.isEqualNode(fresh) || (!selection.isCollapsed && selection.containsNode(old, true))) return;
  const focused = old.contains(document.activeElement) && document.activeElement.getAttribute("href");
  old.replaceWith(fresh);
  const same = [...fresh.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused);
  same?.focus({ preventScroll: true });
}

async function refresh() {
  if (!document.hidden) {
    try {
      const address = location.origin + location.pathname + location.search;
      const answer = await fetch(address, { headers: { Accept: "text/html" } });
      const page = new DOMParser().parseFromString(await answer.text(), "text/html");
      const typing = [...document.querySelectorAll("input, select")].some(
        (one) => one === document.activeElement || one.value !== (one.defaultValue ?? one.value));
      if (names(page) === names(document)) {
        const fresh = parts(page);
        parts(document).forEach((old, place) => swap(old, fresh[place]));
      } else if (!typing) {
        document.querySelector("main").replaceWith(page.querySelector("main"));
      }
      state.textContent = answer.ok ? `Refreshes every ${seconds} s.` : "Out of date: the service reports a failure.";
    } catch {
      state.textContent = "Out of date: the service does not answer.";
    }
  }
  setTimeout(refresh, 1000 * seconds);
}

if (seconds) {
  state.textContent = `Refreshes every ${seconds} s.`;
  document.getElementById("pause").hidden = false;
  setTimeout(refresh, 1000 * seconds);
}
