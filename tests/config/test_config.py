import sys
import zipfile

import pytest
import toy
import yaml
from project import ROOT

from nmt_neighbors import InputError, devices
from nmt_neighbors.cli import main
from nmt_neighbors.config import load as loading
from nmt_neighbors.config.layers import presets
from nmt_neighbors.config.load import resolve

MINIMAL = "name: mine\ndirections: [no]\ncorpus: {heldout: {files: {no: a.txt}}}\nsystems: {m: {huggingface: a/b}}\n"


def load(*given):
    return loading.load(*given).as_dict()


def write(folder, text, name="c.yaml", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def test_a_config_that_does_not_extend_the_demo_inherits_nothing(tmp_path):
    config = load([write(tmp_path, MINIMAL)])
    assert list(config["systems"]) == ["m"] and config["directions"] == ["no"]
    assert config["subwords"] == {"merges": 32000, "lowercase": False} and config["translation"] == {"beam": 5}
    assert (config["corpus"]["train"], config["corpus"]["test"], config["corpus"]["max_words"]) == ([], {}, 250)
    assert config["lexicons"] == config["annotation"] == {} and "valid" not in config["corpus"]
    assert load([])["subwords"] == {"merges": 3000, "lowercase": True}


def test_maps_merge_lists_replace_and_null_deletes(tmp_path):
    write(tmp_path, "extends: demo\ndirections: [de-en]\nsystems: {lstm: null}\n", "base.yaml")
    config = load([write(tmp_path, "extends: base.yaml\nsystems: {transformer: {training: {lr: 1e-4}}}\n")])
    assert config["directions"] == ["de-en"] and list(config["systems"]) == ["transformer", "transformer-untrained"]
    assert config["systems"]["transformer"]["training"].items() >= {"lr": 1e-4, "batch_tokens": 800}.items()


def test_narrowing_a_preset_drops_what_has_nothing_left_to_work_on():
    config = load([{"extends": "demo", "directions": ["de-en"], "systems": {"transformer": None}}])
    assert list(config["systems"]) == ["lstm"] and not config["contrastive"]["suites"]
    assert load([{"extends": "pretrained"}])["contrastive"]["suites"] == {"agreement": "agreement"}


def test_the_head_counts_differ_in_nothing_else():
    systems = load([{"extends": "contrastive"}])["systems"]
    base = systems["transformer"]
    for heads in (2, 4, 16):
        other = systems[f"transformer-{heads}-heads"]
        assert (other["model"], other["training"]) == (base["model"] | {"heads": heads}, base["training"])


def test_overrides_are_coerced():
    overrides = {
        "name": 2024,
        "neighbors": {"k": "5"},
        "subwords": {"lowercase": "False"},
        "seeds": ["2"],
        "systems": {"lstm": "null"},
    }
    config = load([], overrides)
    assert (config["name"], config["neighbors"]["k"], config["subwords"]["lowercase"], config["seeds"]) == (
        "2024",
        5,
        False,
        [2],
    )
    assert "lstm" not in config["systems"]


def test_a_config_saved_on_windows(tmp_path):
    assert load([write(tmp_path, MINIMAL.replace("\n", "\r\n"), "w.yaml", "utf-8-sig")]) == load(
        [write(tmp_path, MINIMAL)]
    )


@pytest.mark.parametrize(
    "text, message",
    [
        ("neighbours: {k: 3}", "unknown key 'neighbours'; did you mean 'neighbors'"),
        ("systems: {lstm: {training: {max_update: 3}}}", "did you mean 'max_updates'"),
        ("systems: {lstm: {model: {heads: 3}}}", "lstm has no 'heads'"),
        ("systems: {lstm: {training: {max_updates: null}}}", "never stop"),
        ("systems: {lstm: {training: {min_improvement: 0.01}}}", "set patience too"),
        ("systems: {lstm: {training: {lr: '0,1'}}}", "not a comma"),
        ("systems: {lstm: {layers: 3}}", "layers 0 to 1"),
        ("systems: {transformer-untrained: {layers: [9]}}", "untrained.layers: the encoder has layers 0 to 2"),
        ("seeds: [20241225140000]", "at most 4294967295, not 20241225140000"),
        ("corpus: {seed: 4294967296}", "corpus.seed: a seed can be at most"),
        ("systems: {a: {control: {of: lsmt}}}", "did you mean 'lstm'"),
        ("systems: {a: {control: {of: lstm, update: 9999}}}", "beyond the max_updates"),
        ("systems: {a: {control: {of: convs2s}, directions: [de-en]}}", "convs2s does not have"),
        ("systems: {lstm: {directions: [en-fr]}}", "must also be among"),
        ("contrastive: {suites: {a: lingeval}}", "did you mean 'lingeval97'"),
        ("contrastive: {suites: {a: {file: x}}}", "name its `direction`"),
        ("contrastive: {suites: {a: {source: x, direction: en-de}}}", "give `file`, or"),
        ("directions: [en-de]\ncontrastive: {suites: {a: contrawsd}}", "no system translates de-en"),
        ("corpus: {train: [wmt51]}", "did you mean 'wmt15'"),
        ("directions: [en-fr]", "English-German"),
        ("systems: {t: {huggingface: {model: a/b, promt: x}}}", "systems.t.huggingface: unknown key 'promt'; "),
        ("systems: {t: {huggingface: {modle: a/b}}}", "did you mean 'model'"),
        ("systems: {t: {fairseq: {checkpoint: a, source_dict: a, target_dict: a, bpe_code: a}}}", "mean 'bpe_codes'"),
        ("corpus: {test: {a: [{files: {en: a, de: b}, tokenised: true}]}}", "corpus.test.a: .*mean 'tokenized'"),
        ("contrastive: {suites: {a: {fiel: x}}}", "did you mean 'file'"),
        ("annotation: {en: {shard: 2}}", "did you mean 'shards'"),
        ("neighbors: {k: 0}", "neighbors.k: 0 should be greater than or equal to 1"),
        ("name: ../up", "should be letters"),
        ("name: a\nname: b", "line 3: 'name' is set twice"),
        ("neighbors:\n\tk: 3", "line 3.*tabs"),
    ],
)
def test_a_faulty_config(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load([write(tmp_path, f"extends: demo\n{text}\n")])
    assert main(["check", "--configfile", str(tmp_path / "c.yaml")]) == 1


@pytest.mark.parametrize(
    "text, override, remark",
    [
        ("systems: {lsmt: null}", "name=a", "Warning: systems: there is no 'lsmt' to delete; did you mean 'lstm'?"),
        ("name: a", "systems={lstm: {training: {clip_nrom: null}}}", "to delete; did you mean 'clip_norm'?"),
        (
            "contrastive: {suites: {s: lingeval79}}",
            "systems={lstm: {training: {lr: 0.01}}}",
            "Warning: contrastive.suites.s is left out: unknown suite 'lingeval79'; did you mean 'lingeval97'?",
        ),
        ("name: a", "directions=[de-en]", "Note: contrastive.suites.agreement is left out: the agreement suite is"),
        ("corpus: {valid: {files: {en: c.yaml, de: ./c.yaml}}}", "name=a", "c.yaml for both languages"),
    ],
)
def test_what_is_probably_a_slip_gets_a_remark(tmp_path, monkeypatch, capsys, text, override, remark):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, f"extends: demo\n{text}\n")
    assert main(["check", "--configfile", "c.yaml", "--config", override]) == 0
    assert remark in capsys.readouterr().out


@pytest.mark.parametrize("preset", presets())
def test_unsetting_a_setting_that_was_not_set_gets_no_remark(preset):
    assert not resolve([{"extends": preset, "corpus": {"max_ratio": None}}]).remarks


@pytest.mark.parametrize("command", ["run", "check"])
def test_a_dotted_override_is_shown_its_proper_form(capsys, command):
    assert main([command, "--config", "name=a.b", "systems.lstm.layers=all"]) == 1
    assert "write 'systems={lstm: {layers: all}}'" in capsys.readouterr().err


def test_a_config_that_extends_itself(tmp_path):
    with pytest.raises(InputError, match="extends itself"):
        load([write(tmp_path, "extends: c.yaml")])


@pytest.mark.parametrize("preset", presets())
def test_init_writes_a_valid_config_and_never_overwrites(tmp_path, monkeypatch, preset):
    monkeypatch.chdir(tmp_path)
    assert main(["init", "--preset", preset]) == 0
    assert load([tmp_path / "config.yaml"])["name"] == preset
    assert main(["init"]) == 1


def test_check_lists_every_problem_at_once(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(devices, "gpus", list)
    config = toy.config(tmp_path)
    write(tmp_path, yaml.safe_dump(config), "config.yaml")
    assert main(["check"]) == 0
    (tmp_path / "corenlp").mkdir()
    zipfile.ZipFile(tmp_path / "corenlp/a.jar", "w").close()
    config["corpus"] |= {"valid": {"files": {"en": "absent.en", "de": "absent.de"}}, "heldout": 10**12}
    config["annotation"] = {"en": {"parser": "corenlp", "path": "corenlp"}, "de": {"parser": "stanza", "path": "."}}
    config |= {"device": "gpu", "lexicons": {"de": "no germanet"}, "seed": 3}
    write(tmp_path, yaml.safe_dump(config), "config.yaml")
    assert main(["check"]) == 1
    message = capsys.readouterr().err
    for part in (
        "did you mean 'seeds'",
        "absent.de",
        "englishSR",
        "resources.json",
        "no germanet",
        "GPU(s)",
        "GB are needed",
    ):
        assert part in message


def test_check_announces_the_stand_in(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    main(["check", "--configfile", "paper", "--cluster"])
    assert "stand-in for GermaNet" in capsys.readouterr().out


def test_a_missing_extra_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "stanza", None)
    assert main(["check", "--configfile", "paper", "--cluster"]) == 1
    assert "[stanza] extra" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["cpu", "gpu"])
def test_conda_environments_have_the_pip_pins(name):
    pins = {line for file in ("pins", "faiss-gpu") for line in (ROOT / f"envs/{file}.txt").read_text().splitlines()}
    listed = set(yaml.safe_load((ROOT / f"envs/{name}.yaml").read_text())["dependencies"][-1]["pip"])
    assert listed <= pins and {"torch", f"faiss-{name}", "spacy"} <= {pin.split("==")[0] for pin in listed}
    assert (ROOT / "envs/fairseq.txt").read_text().strip() in (ROOT / f"envs/{name}.post-deploy.sh").read_text()
