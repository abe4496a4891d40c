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
