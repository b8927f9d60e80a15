"""Drives a page in Chromium or Firefox as a reader would.

Run as a program on a page, it prints the median of the seconds that Chromium takes to show it.
"""

import os
import shutil
import statistics
import sys
from contextlib import closing
from pathlib import Path

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service as ChromeService
from selenium.webdriver.common.by import By
from selenium.webdriver.common.utils import is_connectable
from selenium.webdriver.firefox.service import Service as FirefoxService

FLAME_ROW = 20
USUAL_SIZE = 1366, 768
CHROMIUM_FLAGS = [
    "--remote-debugging-pipe",  # the default reaches the browser by the name localhost
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # No name resolves, so nothing can leave the machine.
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
FIREFOX_PREFERENCES = {
    # No name resolves, so nothing can leave the machine.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    # Each of these processes takes time to start.
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
    # A test may take more steps in ten seconds than a reader can.
    "dom.navigation.navigationRateLimit.count": 0,
    # Scrolling is over before the next step.
    "general.smoothScroll": False,
}
READY = """
const done = arguments[0];
new PerformanceObserver((marks) => done(marks.getEntries()[0].startTime))
    .observe({ type: "mark", buffered: true });
"""


class ByAddress:
    """A driver that is reached by address, since a bare system has no /etc/hosts for localhost."""

    @property
    def service_url(self):
        return f"http://127.0.0.1:{self.port}"

    def is_connectable(self):
        return is_connectable(self.port, "127.0.0.1")


class ChromeDriver(ByAddress, ChromeService):
    pass


class GeckoDriver(ByAddress, FirefoxService):
    pass


class Browser:
    """A subclass adds what WebDriver lacks: `resize()`, `prefer()` and `errors()`."""

    def __init__(self, driver):
        self.driver = driver
        self.driver.set_script_timeout(120)
        self.reset()

    def reset(self):
        self.resize(*USUAL_SIZE)
        self.prefer("light")

    def close(self):
        self.driver.quit()

    def open(self, path, fragment=""):
        """Returns the seconds from the start of loading to the first view's being painted."""
        self.driver.get("about:blank")
        self.driver.get(f"{path.as_uri()}#{fragment}")
        assert not (errors := self.errors()), errors
        return self.driver.execute_async_script(READY) / 1000

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.run(script, selector)

    def text(self, selector):
        return self.texts(selector)[0]

    def amounts(self, selector):
        """The exact numbers behind the amounts that are shown there."""
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.value)"
        return [float(value) for value in self.run(script, f"{selector} data")]

    def click(self, selector, text=None):
        """The first that matches, or the first whose text is `text`."""
        element = self.all(selector)[0 if text is None else self.texts(selector).index(text)]
        if element.tag_name == "tr":  # geckodriver cannot click a row itself.
            element = element.find_element(By.TAG_NAME, "td")
        element.click()

    def tab(self, text):
        self.click("[role=tab]", text)

    def weight(self, name):
        self.click("[aria-label=Weight] button", name)

    def keys(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def point(self, selector, share, y=None, actions=None):
        """Moves to a share of an element's width, and `y` pixels down it or else half way."""
        box = self.run("return arguments[0].getBoundingClientRect()", self.one(selector))
        actions = actions or ActionChains(self.driver, duration=0)
        down = box["height"] / 2 if y is None else y
        x, y = round(box["x"] + share * box["width"]), round(box["y"] + down)
        # Firefox drops a move to where the last one ended, even if a click has come between.
        actions.w3c_actions.pointer_action.move_to_location(x, y - 1).move_to_location(x, y)
        return actions

    def point_at_box(self, share, row):
        return self.point("#flame canvas", share, (row + 0.5) * FLAME_ROW)

    def box(self, share, row):
        """The name in the tooltip of the flame graph's box there, or None."""
        self.point_at_box(share, row).perform()
        return self.text("#tooltip h3") if self.one("#tooltip").is_displayed() else None

    def drag(self, selector, start, end):
        self.point(
            selector, end, actions=self.point(selector, start).click_and_hold()
        ).release().perform()

    def tree(self, name):
        """The rows in sight, as (level, function, the texts of its figures)."""
        script = """return [...document.querySelectorAll(arguments[0])].map((row) => [
            Number(row.ariaLevel), row.querySelector("code, mark").textContent,
            ...[...row.children].slice(0, -1).map((cell) => cell.textContent)])"""
        return [tuple(row) for row in self.run(script, f"#{name} .rows .row")]

    def table(self, name):
        script = """return [...document.querySelectorAll(arguments[0])].map((row) => [...row.cells]
            .map((cell) => [cell.querySelector("data"), cell.textContent])
            .map(([amount, text]) => (amount ? Number(amount.value) : text)))"""
        return self.run(script, f"#{name} tbody tr")

    def settle(self):
        """Waits until the page has put its last small step into the URL."""
        script = "requestAnimationFrame(() => setTimeout(arguments[0], 130))"
        self.driver.execute_async_script(script)

    def reload(self):
        self.settle()
        self.driver.refresh()

    def back(self):
        self.driver.back()
        self.settle()

    def fragment(self):
        self.settle()
        return self.driver.current_url.partition("#")[2]


class Chromium(Browser):
    PROGRAMS = "chromium", "chromedriver"

    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location, driver = map(shutil.which, self.PROGRAMS)
        for flag in CHROMIUM_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        super().__init__(webdriver.Chrome(service=ChromeDriver(driver), options=options))

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def prefer(self, scheme):
        """Sets the system's mode to light or dark."""
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def errors(self):
        """What the console has shown since the last call. A refused load is among it."""
        return [entry["message"] for entry in self.driver.get_log("browser")]


class Firefox(Browser):
    PROGRAMS = "firefox-esr", "geckodriver"

    def __init__(self):
        options = webdriver.FirefoxOptions()
        options.binary_location, driver = map(shutil.which, self.PROGRAMS)
        options.add_argument("--headless")
        # The page's frame, which `resize()` sets, has to fit in the window.
        options.add_argument("--window-size=1600,1300")
        for name, value in FIREFOX_PREFERENCES.items():
            options.set_preference(name, value)
        service = GeckoDriver(
            driver,
            service_args=["--allow-system-access"],  # for `_run_in_window()`
            log_path=os.devnull,
            # With this, Firefox aborts rather than connect to another machine.
            env={**os.environ, "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"},
        )
        super().__init__(webdriver.Firefox(service=service, options=options))

    def _run_in_window(self, script, *arguments):
        """In Firefox's own window, around the page."""
        with self.driver.context(self.driver.CONTEXT_CHROME):
            return self.driver.execute_script(script, *arguments)

    def run(self, script, *arguments):
        """As a script of the page, since those of the driver cannot see the page's constants."""
        loader = """const [source, ...rest] = arguments, script = document.createElement("script");
            script.textContent = `window.ofTheTest = function () {${source}}`;
            document.documentElement.appendChild(script).remove();
            return window.ofTheTest(...rest);"""
        return super().run(loader, script, *arguments)

    def resize(self, width, height):
        """The window itself cannot be as narrow as a phone."""
        style = f"width: {width}px; height: {height}px; min-width: 0; place-self: start"
        self._run_in_window("gBrowser.selectedBrowser.style.cssText = arguments[0]", style)
        script = """const [width, height, done] = arguments;
            const wait = () => innerWidth === width && innerHeight === height
                ? done() : requestAnimationFrame(wait);
            wait();"""
        self.driver.execute_async_script(script, width, height)

    def prefer(self, scheme):
        name, value = "layout.css.prefers-color-scheme.content-override", int(scheme == "light")
        self._run_in_window("Services.prefs.setIntPref(...arguments)", name, value)

    def errors(self):
        script = """const all = Services.console.getMessageArray();
            Services.console.reset();
            return all.filter((each) => each instanceof Ci.nsIScriptError)
                .filter((each) => each.sourceName.startsWith("file:"))
                .map((each) => each.message);"""
        # Firefox says this of a script that it stops because its page is being left.
        return [text for text in self._run_in_window(script) if "Script terminated" not in text]


BROWSERS = {"chromium": Chromium, "firefox": Firefox}


def total(browser):
    return browser.amounts("#total")[-1]


def shown_box(browser):
    return browser.text("footer .status code"), *browser.amounts("footer .status")


def box_colour(browser, share, row):
    script = """const canvas = document.querySelector("#flame canvas");
        const [x, y] = [arguments[0] * canvas.width, arguments[1]];
        const copy = new OffscreenCanvas(1, 1).getContext("2d");
        copy.drawImage(canvas, -Math.round(x), -y);
        return [...copy.getImageData(0, 0, 1, 1).data];"""
    return browser.run(script, share, row * FLAME_ROW + 1)


def names(tree):
    return [(level, name) for level, name, *_ in tree]


if __name__ == "__main__":
    with closing(Chromium()) as browser:
        print(statistics.median(browser.open(Path(sys.argv[1]).resolve()) for _ in range(5)))
