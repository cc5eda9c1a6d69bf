"""Just enough of the WebDriver protocol to drive a stock Firefox, which Playwright cannot."""

import contextlib
import re
import subprocess
import time

import requests


class Window:
    def __init__(self, session):
        self._session = session

    def call(self, command, **arguments):
        response = requests.post(f"{self._session}/{command}", json=arguments, timeout=60)
        assert response.ok, response.text
        return response.json()["value"]

    def run(self, script, *arguments):
        return self.call("execute/sync", script=script, args=arguments)

    def _element(self, selector):
        (name,) = self.call("element", using="css selector", value=selector).values()
        return f"element/{name}"

    def click(self, selector):
        self.call(f"{self._element(selector)}/click")

    def type(self, selector, text):
        self.call(f"{self._element(selector)}/value", text=text)

    def _wait(self, selector, is_right):
        for _ in range(200):
            if is_right(text := self.run("return document.querySelector(arguments[0])?.textContent", selector)):
                return text
            time.sleep(0.05)
        raise AssertionError(f"{selector} still has {text!r}")

    def wait_for(self, selector, wanted):
        return self._wait(selector, lambda text: text == wanted)

    def wait_until_not(self, selector, unwanted):
        return self._wait(selector, lambda text: text not in (None, unwanted))


@contextlib.contextmanager
def opened(geckodriver, address):
    with subprocess.Popen([geckodriver, "--port", "0"], stdout=subprocess.PIPE, text=True) as driver:
        try:
            root = "http://" + re.search(r"Listening on (\S+)", driver.stdout.readline())[1]
            options = {"alwaysMatch": {"moz:firefoxOptions": {"args": ["-headless"]}}}
            session = f"{root}/session/" + Window(root).call("session", capabilities=options)["sessionId"]
            try:
                window = Window(session)
                window.call("url", url=address)
                window.wait_until_not("#status", "Loading…")
                yield window
            finally:
                requests.delete(session, timeout=60)
        finally:
            driver.terminate()
