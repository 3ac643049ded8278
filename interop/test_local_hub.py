"""The unmodified huggingface_hub client, `hf` and git against the local Hub."""

import hashlib
import random
import threading
import time
from pathlib import Path

import httpx2
import pytest
from huggingface_hub import CommitOperationAdd, CommitOperationCopy, errors, get_session, lfs

REPO = "acme/model"
CARD = b"---\nlicense: mit\ntags: [test]\n---\n# A model\n"
WEIGHTS = random.Random(1).randbytes(70_000)


@pytest.fixture
def api(hub):
    api = hub.api()
    api.create_repo(REPO)
    return api


def put(api, path, content, repo=REPO, **options):
    return api.upload_file(path_or_fileobj=content, path_in_repo=path, repo_id=repo, **options)


def get(api, path, repo=REPO, **options):
    return Path(api.hf_hub_download(repo, path, force_download=True, **options)).read_bytes()


def status_of(call, *args, **options):
    with pytest.raises(errors.HfHubHTTPError) as failure:
        call(*args, **options)
    return failure.value.response.status_code


def git_folder(hub):
    return hub.folder / "repos" / (hub.folder / "names" / "models" / REPO).read_text()


@pytest.mark.parametrize("kind", ["model", "dataset", "space"])
def test_a_repo_from_creation_to_deletion(hub, kind):
    api, where = hub.api(), {"repo_type": kind}
    url = api.create_repo(REPO, private=True, space_sdk="static" if kind == "space" else None, **where)
    assert (url.repo_id, url.repo_type) == (REPO, kind)
    assert api.create_repo(REPO, exist_ok=True, space_sdk="static" if kind == "space" else None, **where) == url
    files = {"README.md": CARD, "model.safetensors": WEIGHTS, "a b/é #1.txt": b"odd name", "empty": b""}
    additions = [CommitOperationAdd(path, content) for path, content in files.items()]
    commit = api.create_commit(REPO, additions, commit_message="Add", commit_description="Why", **where)

    assert {path: get(api, path, **where) for path in files} == files
    placeholders = ["index.html", "style.css"] if kind == "space" else []
    assert sorted(api.list_repo_files(REPO, **where)) == sorted([".gitattributes", *files, *placeholders])
    info = api.repo_info(REPO, files_metadata=True, **where)
    assert (info.sha, info.private, info.card_data.license) == (commit.oid, True, "mit")
    assert [file.lfs.sha256 for file in info.siblings if file.lfs] == [hashlib.sha256(WEIGHTS).hexdigest()]
    newest, first = api.list_repo_commits(REPO, **where)
    assert (newest.title, newest.message, newest.authors, first.title) == ("Add", "Why", ["alice"], "initial commit")

    assert status_of(hub.api(None).repo_info, REPO, **where) == 401
    assert status_of(hub.api("bob").repo_info, REPO, **where) == 404
    listing = getattr(hub.api(None), f"list_{kind}s")
    assert list(listing(author="acme")) == []
    api.update_repo_settings(REPO, private=False, **where)
    assert get(hub.api(None), "model.safetensors", **where) == WEIGHTS
    assert [repo.id for repo in listing(author="acme")] == [REPO]
    assert status_of(put, hub.api("bob"), "x", b"x", **where) == 403
    assert status_of(hub.api("bob").delete_repo, REPO, **where) == 403

    api.delete_repo(REPO, **where)
    assert not api.repo_exists(REPO, **where)
    assert status_of(hub.api(None).repo_info, REPO, **where) == 401


def test_a_large_file_goes_in_parts_and_gets_a_line_in_gitattributes(api, monkeypatch):
    multipart, calls = lfs._upload_multi_part, []
    monkeypatch.setattr(lfs, "_upload_multi_part", lambda **kwargs: calls.append(multipart(**kwargs)))
    content = random.Random(2).randbytes(40 << 20)
    put(api, "my data.blob", content)
    assert len(calls) == 1
    assert get(api, "my data.blob") == content
    assert get(api, ".gitattributes").endswith(b"\nmy[[:space:]]data.blob filter=lfs diff=lfs merge=lfs -text\n")
    assert len(api.list_repo_commits(REPO)) == 2


def test_hf_uploads_a_folder_and_verifies_its_download(hub, run, tmp_path):
    source = tmp_path / "source"
    (source / "deep" / "er").mkdir(parents=True)
    files = {"README.md": CARD, "model.safetensors": WEIGHTS, "deep/er/notes.txt": b"notes", ".gitignore": b"*.log\n"}
    for path, content in (files | {"train.log": b"left out"}).items():
        (source / path).write_bytes(content)
    env = hub.env() | {"HF_HUB_CACHE": str(tmp_path / "cache")}
    run("hf", "upload", REPO, source, ".", env=env)
    assert sorted(hub.api().list_repo_files(REPO)) == sorted([".gitattributes", *files])
    run("hf", "download", REPO, env=env)
    run("hf", "cache", "verify", REPO, "--fail-on-missing-files", env=env)
    next((tmp_path / "cache").rglob("notes.txt")).write_bytes(b"other")
    run("hf", "cache", "verify", REPO, env=env, code=1)


def test_an_annotated_tag_lists_its_tag_object(hub, api, run):
    head = put(api, "a.txt", b"one").oid
    api.create_tag(REPO, tag="plain")
    api.create_tag(REPO, tag="noted", tag_message="A release")
    assert status_of(api.create_tag, REPO, tag="plain") == 409
    put(api, "a.txt", b"two")
    tags = {tag.name: tag.target_commit for tag in api.list_repo_refs(REPO).tags}
    assert tags["plain"] == head
    assert run("git", "-C", git_folder(hub), "cat-file", "-t", tags["noted"]).stdout == "tag\n"
    assert api.repo_info(REPO, revision="noted").sha == head
    assert get(api, "a.txt", revision="noted") == b"one"
    api.delete_tag(REPO, tag="noted")
    with pytest.raises(errors.RevisionNotFoundError):
        api.delete_tag(REPO, tag="noted")


def test_long_listings_come_in_pages_and_git_accepts_the_repo(hub, api, run, tmp_path):
    paths = [f"part{index % 3}/{index}.txt" for index in range(2100)]
    api.create_commit(REPO, [CommitOperationAdd(path, path.encode()) for path in paths], commit_message="Many")
    for index in range(55):
        put(api, "count", str(index).encode())
    assert sorted(api.list_repo_files(REPO)) == sorted([".gitattributes", "count", *paths])
    assert len(list(api.list_repo_tree(REPO, "part1"))) == 700
    assert len(api.list_repo_commits(REPO)) == 57
    assert [entry.path for entry in api.get_paths_info(REPO, ["part0", "absent", "count"])] == ["part0", "count"]
    run("git", "-C", git_folder(hub), "fsck", "--strict")
    run("git", "clone", git_folder(hub), tmp_path / "clone")
    assert (tmp_path / "clone" / paths[-1]).read_text() == paths[-1]


def test_copies_deletions_and_stale_parents(api):
    first = put(api, "old/model.bin", WEIGHTS).oid
    api.create_commit(REPO, [CommitOperationCopy("old/model.bin", "new.bin")], commit_message="Copy")
    assert status_of(put, api, "late.txt", b"late", parent_commit=first) == 412
    api.delete_folder("old", REPO)
    with pytest.raises(errors.EntryNotFoundError):
        api.delete_file("old/model.bin", REPO)
    with pytest.raises(ValueError, match="lower-case"):
        put(api, "README.md", b"---\nlicense: MIT\n---\n")
    assert api.list_repo_files(REPO) == [".gitattributes", "new.bin"]
    assert get(api, "new.bin") == WEIGHTS


def test_a_gate_hides_files_and_digests(hub, api):
    put(api, "model.bin", WEIGHTS)
    api.update_repo_settings(REPO, gated="manual")
    for stranger in [hub.api("bob"), hub.api(None)]:
        with pytest.raises(errors.GatedRepoError):
            stranger.auth_check(REPO)
        with pytest.raises(errors.GatedRepoError):
            stranger.hf_hub_download(REPO, "model.bin")
        assert stranger.repo_info(REPO).gated == "manual"
        assert stranger.get_paths_info(REPO, "model.bin")[0].lfs.sha256 == "*" * 64
    assert get(api, "model.bin") == WEIGHTS


def test_old_names_and_other_letter_cases_redirect(api):
    put(api, "model.bin", WEIGHTS)
    api.move_repo(REPO, "alice/Moved")
    assert api.repo_info(REPO).id == api.repo_info("ALICE/moved").id == "alice/Moved"
    assert get(api, "model.bin") == WEIGHTS
    assert status_of(api.create_repo, "alice/moved") == 409
    assert status_of(api.delete_repo, REPO) == 404
    api.create_repo(REPO)
    assert api.list_repo_files(REPO) == [".gitattributes"]
    assert [org["name"] for org in api.whoami()["orgs"]] == ["acme"]


def test_a_stranger_opens_a_pull_request_and_a_member_merges_it(hub, api):
    proposal = put(hub.api("bob"), "model.bin", WEIGHTS, create_pr=True)
    put(api, "meanwhile.txt", b"x")
    assert [ref.ref for ref in api.list_repo_refs(REPO, include_pull_requests=True).pull_requests] == ["refs/pr/1"]
    assert not api.file_exists(REPO, "model.bin")
    assert status_of(hub.api("bob").merge_pull_request, REPO, proposal.pr_num) == 403
    api.merge_pull_request(REPO, proposal.pr_num)
    assert api.list_repo_files(REPO) == [".gitattributes", "meanwhile.txt", "model.bin"]


def test_a_squash_loses_what_only_that_branch_held(api):
    kept = put(api, "model.bin", WEIGHTS).oid
    lost = put(api, "model.bin", WEIGHTS[1:]).oid
    put(api, "model.bin", WEIGHTS[2:])
    api.create_branch(REPO, branch="old/work", revision=kept)
    api.super_squash_history(REPO)
    assert len(api.list_repo_commits(REPO)) == 1
    assert get(api, "model.bin", revision="old/work") == WEIGHTS
    assert status_of(api.repo_info, REPO, revision=lost) == 404
    assert sorted(file.size for file in api.list_lfs_files(REPO)) == [len(WEIGHTS) - 2, len(WEIGHTS)]


@pytest.mark.parametrize("rewrite", [False, True])
def test_a_purge_takes_bytes_from_a_tag(api, rewrite):
    head = put(api, "model.bin", WEIGHTS).oid
    api.create_tag(REPO, tag="v1", tag_message="A release")
    api.permanently_delete_lfs_files(REPO, api.list_lfs_files(REPO), rewrite_history=rewrite)
    assert (api.repo_info(REPO, revision="v1").sha != head) == rewrite
    assert ("model.bin" in api.list_repo_files(REPO, revision="v1")) != rewrite
    assert status_of(get, api, "model.bin", revision="v1") == 404


def test_the_newer_repo_formats(hub, run):
    api, headers = hub.api(), {"Authorization": "Bearer hf_alice"}
    repo = {"name": "model", "organization": "acme", "hashAlgorithm": "sha256"}
    get_session().post(f"{hub.url}/api/repos/create", json=repo, headers=headers).raise_for_status()
    many = [CommitOperationAdd(f"{index}.txt", b"ab" * (index % 140) ** 2) for index in range(150)]
    api.create_commit(REPO, many, commit_message="Many")
    api.merge_pull_request(REPO, put(api, "model.bin", WEIGHTS, create_pr=True).pr_num)
    api.create_tag(REPO, tag="v1", tag_message="A release")
    head = api.repo_info(REPO, revision="v1").sha
    assert len(head) == 64
    assert get(api, "7.txt", revision=head) == b"ab" * 49
    run("git", "-C", git_folder(hub), "fsck", "--strict")

    settings = f"{hub.url}/api/models/{REPO}/settings"
    get_session().put(settings, json={"storageVersion": 2}, headers=headers).raise_for_status()
    info = api.model_info(REPO, expand=["hashAlgorithm", "storageVersion"])
    assert (info.hash_algorithm, info.storage_version) == ("sha256", 2)
    (file,) = api.get_paths_info(REPO, "model.bin")
    assert (file.lfs, len(file.xet_hash), file.size) == (None, 64, len(WEIGHTS))
    assert get(api, "model.bin") == WEIGHTS
    with pytest.raises(ValueError, match="Xet V2"):
        put(api, "other.bin", WEIGHTS[1:])


def test_servers_killed_at_work_leave_a_sound_repo(hub, api, serve, run):
    acknowledged, chance = [], random.Random(3)

    def commit_until_killed(url):
        body = '{"key": "header", "value": {"summary": "Step"}}\n'
        try:
            while True:
                address = f"{url}/api/models/{REPO}/commit/main"
                answer = get_session().post(address, content=body, headers={"Authorization": "Bearer hf_alice"})
                acknowledged.append(answer.json().get("commitOid", answer.text))
        except httpx2.TransportError:
            return

    for _ in range(15):
        victims = [serve(hub.folder), serve(hub.folder)]
        writers = [threading.Thread(target=commit_until_killed, args=[victim.url]) for victim in victims]
        for writer in writers:
            writer.start()
        for victim, writer in zip(victims, writers, strict=True):
            time.sleep(chance.uniform(0.01, 0.05))
            victim.process.kill()
            writer.join()
    put(api, "after.txt", b"still writable")
    assert acknowledged and set(acknowledged) <= {commit.commit_id for commit in api.list_repo_commits(REPO)}
    run("git", "-C", git_folder(hub), "fsck", "--strict")
