"""Exports on disk, and what MuJoCo makes of them."""

import mujoco
import numpy as np


def exported(project, format_, folder):
    from annotator.projects.export_folders import write_folder
    from annotator.projects.exports import Export

    write_folder(Export(project, format_, True, lambda progress, message: None).files(), folder / format_)
    return folder / format_


def save(files, folder):
    for name, data in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("ab") as stream:
            stream.write(data)


def name_of(annotation, index):
    label = annotation.labels[index]
    own = label.name.replace(".", "_")
    return own if label.parent is None else f"{name_of(annotation, label.parent)}-{own}"


def mujoco_points(model, data, body=None):
    """The vertices of a body's meshes, or of all, in the world."""
    mujoco.mj_forward(model, data)
    points = []
    for geom in np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_MESH):
        if body is None or model.geom_bodyid[geom] == model.body(body).id:
            start, count = (
                each[model.geom_dataid[geom]] for each in (model.mesh_vertadr, model.mesh_vertnum)
            )
            own = model.mesh_vert[start : start + count]
            points.append(own @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom])
    return np.concatenate(points)


def assert_moves_freely(model, others):
    """No two shapes touch while any one joint goes through its range, with the others at these values."""
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_FILTERPARENT
    for joint in range(model.njnt):
        data = mujoco.MjData(model)
        for name, value in others.items():
            data.joint(name).qpos = value
        for value in np.linspace(*model.jnt_range[joint], 23):
            data.joint(joint).qpos = value
            mujoco.mj_forward(model, data)
            assert data.ncon == 0, (model.joint(joint).name, value, data.contact.dist.min())


COLLIDERS = np.array([0, 0, 0, 1, 0, 0], np.uint8)  # the geom groups that a ray meets


def with_balls(path, count=1, radius=0.02):
    """A scene with the free bodies ball0, ball1, ..., which lie far outside until they are put somewhere."""
    spec = mujoco.MjSpec.from_file(str(path))
    for number in range(count):
        ball = spec.worldbody.add_body(name=f"ball{number}", pos=(100 + number, 0, 0))
        ball.add_freejoint(name=f"ball{number}")
        ball.add_geom(size=(radius, 0, 0))
    model = spec.compile()
    return model, mujoco.MjData(model)


def run(model, data, seconds):
    mujoco.mj_step(model, data, round(seconds / model.opt.timestep))
    mujoco.mj_forward(model, data)


def put(data, ball, place):
    data.joint(ball).qpos[:3], data.joint(ball).qvel = place, 0


def first_collider(model, data, start, direction=(0, 0, -1), without=-1):
    """The distance to it and its body's name, or infinity."""
    geom = np.zeros(1, np.int32)
    way = np.array(direction, float)
    distance = mujoco.mj_ray(model, data, np.array(start, float), way, COLLIDERS, 1, without, geom)
    return (np.inf, None) if distance < 0 else (distance, model.body(model.geom_bodyid[geom[0]]).name)


def drifts(model, seconds):
    """For each body, the farthest that a geom of it gets from its place while the scene is left alone."""
    data, farthest = mujoco.MjData(model), np.zeros(model.nbody)
    mujoco.mj_forward(model, data)
    start = data.geom_xpos.copy()
    for _ in range(10):
        run(model, data, seconds / 10)
        np.maximum.at(farthest, model.geom_bodyid, np.linalg.norm(data.geom_xpos - start, axis=1))
    return {model.body(i).name: farthest[i] for i in range(model.nbody)}


def opens(model, data, name, end):
    """Whether a steady push of 15 N, or of 8 N·m, takes a joint to its end in 3 s. The push then stops."""
    joint, spec = data.joint(name), model.joint(name)
    strength = 15 if spec.type[0] == mujoco.mjtJoint.mjJNT_SLIDE else 8
    joint.qfrc_applied = strength * np.sign(end - joint.qpos[0])
    for _ in range(60):
        run(model, data, 0.05)
        if has_arrived := abs(joint.qpos[0] - end) <= 0.02 * np.ptp(spec.range):
            break
    joint.qfrc_applied = 0
    run(model, data, 0.2)
    return bool(has_arrived)


def holds_a_ball(model, data, drawer, outward):
    """Drops ball0 into the part of an open drawer that has come out. It must stay there, below the rim."""
    joint = model.joint(f"{drawer}_joint")
    points = mujoco_points(model, data, drawer)
    across = np.cross(outward, (0, 0, 1))
    left, right = np.quantile(points @ across, (0.01, 0.99))
    middle = (left + right) / 2
    beside_handle = np.abs(points @ across - middle) > 0.4 * (right - left)
    front = np.quantile(points[beside_handle] @ outward, 0.8)
    own = model.geom_bodyid == model.body(drawer).id
    top = max(points[:, 2].max(), data.geom_xpos[own, 2].max())
    put(data, "ball0", (front - 0.45 * np.ptp(joint.range)) * outward + middle * across + (0, 0, top + 0.025))
    run(model, data, 1.5)
    ball = data.body("ball0").xpos
    gap, under = first_collider(model, data, ball)
    return bool(under == drawer and gap < 0.03 and ball[2] < top)
