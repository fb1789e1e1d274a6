#include "tests/support/browser.hpp"

#include <stdexcept>

#include "tests/support/stacks.hpp"

namespace zeshim::test {

Json in_browser(const TempDir& dir, const std::string& file, const std::string& body) {
    const std::string probe = R"(<script>addEventListener("load", () => {
        const all = (selector) => [...document.querySelectorAll(selector)];
        const names = () => all("#kernels tbody tr").filter((row) => row.checkVisibility())
                                           .map((row) => row.cells[0].textContent);
        const result = (() => {)" +
                              body + R"(})();
        document.body.textContent = "RESULT" + JSON.stringify(result).replace(
            /[<>&]/g, (sign) => "\\u00" + sign.charCodeAt(0).toString(16)) + "END";
    });</script>)";
    const std::string page = dir.write("probe.html", read_file(file) + probe);
    const std::string dom =
        run_ok({{require_tool("chromium"), "--headless", "--no-sandbox", "--disable-gpu",
                 "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                 "--user-data-dir=" + dir / "profile", "--dump-dom", "file://" + page},
                {{"HOME", dir.path()}}})
            .out;
    const std::size_t start = dom.find("<body>RESULT");
    if (start == std::string::npos) throw std::runtime_error("the page's script failed");
    const std::size_t json = dom.find('{', start);
    return Json::parse(dom.substr(json, dom.rfind("END") - json));
}

}  // namespace zeshim::test
