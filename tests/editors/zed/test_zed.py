def test_a_missing_program_is_explained(host, zed):
    file = host.workspace / "notes.txt"
    file.write_text("Shopping list\n")
    zed.install({}, on_path=False)
    zed.open(file)
    zed.reopen_until(lambda: zed.find("Failed to run"), "the extension's error")
    zed.click("Failed to run")
    zed.sees("is not on PATH")
